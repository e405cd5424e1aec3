#include "peaks/ceilings.hpp"

#include <algorithm>

namespace flopstat {
namespace {

// For one multiprocessor and one clock; 0 for absent or not known.
struct Architecture {
  int compute_capability;
  EnumArray<Precision, double> precisions;
  EnumArray<Pipe, double> pipes;
};

// clang-format off
constexpr std::array<Architecture, 12> architectures = {{
    //           vector       |                     tensor
    //      fp64 fp32 fp16    fp64  tf32  fp16  bf16    fp8    fp4   int8  int4   int1     bf16 int32 sfu  L1
    { 75, {{   4, 128, 256,      0,    0, 1024,    0,     0,     0,  2048, 4096,     0}}, {{  0, 128, 16,  64}}},
    { 80, {{  64, 128, 512,    128, 1024, 2048, 2048,     0,     0,  4096, 8192, 32768}}, {{256, 128, 16, 128}}},
    { 86, {{   4, 256, 256,      0,  512, 1024, 1024,     0,     0,  2048, 4096,     0}}, {{256, 128, 16, 128}}},
    { 87, {{   4, 256, 512,      0, 1024, 2048, 2048,     0,     0,  4096, 8192,     0}}, {{  0,   0, 16, 128}}},
    { 89, {{   4, 256, 256,      0,  512, 1024, 1024,  2048,     0,  2048, 4096,     0}}, {{256, 128, 16, 128}}},
    { 90, {{ 128, 256, 512,    256, 2048, 4096, 4096,  8192,     0,  8192,    0,     0}}, {{512, 128, 16, 128}}},
    {100, {{ 128, 256,   0,    128, 4096, 8192, 8192, 16384, 32768, 16384,    0,     0}}, {{  0,   0, 16, 128}}},
    {101, {{   0, 256,   0,      0, 4096, 8192, 8192, 16384, 32768, 16384,    0,     0}}, {{  0,   0, 16, 128}}},
    {103, {{   4, 256,   0,      0, 4096, 8192, 8192, 16384, 49152,     0,    0,     0}}, {{  0,   0,  0, 128}}},
    {110, {{   0, 256,   0,      0, 4096, 8192, 8192, 16384, 32768, 16384,    0,     0}}, {{  0,   0, 16, 128}}},
    {120, {{   4, 256, 256,      0,  512, 1024, 1024,  2048,  4096,  2048,    0,     0}}, {{256,   0, 16, 128}}},
    {121, {{   4, 256, 256,      0,  512, 1024, 1024,  2048,  4096,  2048,    0,     0}}, {{256,   0, 16, 128}}},
}};
// clang-format on

Architecture architecture_of(Hardware hardware) {
  const auto* const row =
      std::ranges::find(architectures, hardware.compute_capability, &Architecture::compute_capability);
  return row == architectures.end() ? Architecture{} : *row;
}

std::optional<double> if_known(double rate) { return rate > 0 ? std::optional(rate) : std::nullopt; }

bool halves_fp32_sums(Hardware hardware) { return hardware.name.find("GeForce") != std::string_view::npos; }

}  // namespace

bool gains_by_fp16_sums(Hardware hardware, Precision precision) {
  return halves_fp32_sums(hardware) &&
         (precision == Precision::tensor_fp16 || precision == Precision::tensor_fp8);
}

std::optional<double> ceiling(Hardware hardware, double clock_hz, Precision precision, Sums sums) {
  const bool always_in_fp32 = precision == Precision::tensor_tf32 || precision == Precision::tensor_bf16;
  const bool halved = gains_by_fp16_sums(hardware, precision) ? sums == Sums::usual
                                                              : always_in_fp32 && halves_fp32_sums(hardware);
  const double per_clock = architecture_of(hardware).precisions[precision] / (halved ? 2 : 1);
  return if_known(per_clock * hardware.multiprocessors * clock_hz);
}

std::optional<double> ceiling(Hardware hardware, double clock_hz, Pipe pipe) {
  return if_known(architecture_of(hardware).pipes[pipe] * hardware.multiprocessors * clock_hz);
}

}  // namespace flopstat
