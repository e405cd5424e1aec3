#include "peaks/datasheets.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace flopstat {
namespace {

constexpr std::array<std::string_view, 12> columns = {
    "fp64",        "fp32",        "fp16",       "bf16",       "tensor_fp64", "tensor_tf32",
    "tensor_fp16", "tensor_bf16", "tensor_fp8", "tensor_fp4", "tensor_int8", "dram"};

struct Sheet {
  std::string_view gpu_name;  // matched whole: a MIG slice or an "RTX 4090 D" is a smaller GPU
  std::array<double, columns.size()> figures;  // 0 for absent or without a source
};

// In T operations and GB a second, to be checked by eye against docs/internals/datasheets.md,
// which has the sources.
// Floating-point tensor figures accumulate in FP32, which halves GeForce cards' FP16 and FP8.
// clang-format off
constexpr std::array<Sheet, 17> sheets = {{
  //                                   vector          |                    tensor                     |
  //                           fp64  fp32  fp16  bf16 fp64  tf32  fp16  bf16    fp8  fp4   int8 dram
  {"Tesla T4",                {   0,  8.1,    0,    0,   0,    0,   65,    0,     0,   0,   130, 320}},
  {"NVIDIA A100-SXM4-40GB",   { 9.7, 19.5,   78,   39,19.5,  156,  312,  312,     0,   0,   624,1555}},
  {"NVIDIA A100-SXM4-80GB",   { 9.7, 19.5,   78,   39,19.5,  156,  312,  312,     0,   0,   624,2039}},
  {"NVIDIA A100-PCIE-40GB",   { 9.7, 19.5,   78,   39,19.5,  156,  312,  312,     0,   0,   624,1555}},
  {"NVIDIA A100 80GB PCIe",   { 9.7, 19.5,   78,   39,19.5,  156,  312,  312,     0,   0,   624,1935}},
  {"NVIDIA A10",              {   0, 31.2,    0,    0,   0, 62.5,  125,  125,     0,   0,   250, 600}},
  {"NVIDIA L4",               {   0, 30.3,    0,    0,   0,   60,  121,  121,   242,   0,   242, 300}},
  {"NVIDIA L40S",             {   0, 91.6,    0,    0,   0,  183,  362,  362,   733,   0,   733, 864}},
  {"NVIDIA H100 80GB HBM3",   {33.5, 66.9,133.8,133.8,66.9,494.7,989.4,989.4,1978.9,   0,1978.9,3350}},
  {"NVIDIA H100 PCIe",        {25.6, 51.2,102.4,102.4,51.2,  378,  756,  756,  1513,   0,  1513,2000}},
  {"NVIDIA H100 NVL",         {  30,   60,    0,    0,  60,417.5,835.5,835.5,1670.5,   0,1670.5,3900}},
  {"NVIDIA H200",             {  34,   67,    0,    0,  67,494.5,989.5,989.5,  1979,   0,  1979,4800}},
  {"NVIDIA H200 NVL",         {  30,   60,    0,    0,  60,417.5,835.5,835.5,1670.5,   0,1670.5,4800}},
  {"NVIDIA B200",             {  37,   75,    0,    0,  37, 1100, 2250, 2250,  4500,9000,  4500,7700}},
  {"NVIDIA GeForce RTX 3090", {   0, 35.6, 35.6, 35.6,   0, 35.6,   71,   71,     0,   0,   284, 936}},
  {"NVIDIA GeForce RTX 4090", {   0, 82.6, 82.6, 82.6,   0, 82.6,165.2,165.2, 330.3,   0, 660.6,1008}},
  {"NVIDIA GeForce RTX 5090", {   0,104.8,104.8,104.8,   0,104.8,209.5,209.5,   419,1676,   838,1792}},
}};
// clang-format on

}  // namespace

std::optional<double> datasheet(std::string_view gpu_name, std::string_view figure) {
  const auto* const sheet = std::ranges::find(sheets, gpu_name, &Sheet::gpu_name);
  const auto* const column = std::ranges::find(columns, figure);
  if (sheet == sheets.end() || column == columns.end()) return std::nullopt;
  const double value = sheet->figures[static_cast<std::size_t>(column - columns.begin())];
  if (value == 0) return std::nullopt;
  return std::round(value * (figure == "dram" ? 1e9 : 1e12));
}

}  // namespace flopstat
