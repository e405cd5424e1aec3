#include "probes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

namespace fake {
namespace {

constexpr std::size_t lines = 16;
using Lines = std::array<std::array<std::uint64_t, 16>, lines>;

// FFMA, DFMA and HGMMA, in the order of flopstat's counters.
constexpr std::array<std::pair<unsigned, double Work::*>, 3> arithmetic = {
    {{0x023, &Work::ffma}, {0x02b, &Work::dfma}, {0x1f0, &Work::tensor_bf16}}};

constexpr double Work::* integers = nullptr;
constexpr double integers_in_a_launch = 96;

bool has_opcode(std::string_view code, unsigned opcode) {
  constexpr std::size_t instruction_bytes = 16;
  for (std::size_t at = 0; at < code.size(); at += instruction_bytes) {
    std::uint16_t start = 0;
    std::memcpy(&start, &code[at], sizeof start);
    if ((start & 0x1ffU) == opcode) return true;
  }
  return false;
}

}  // namespace

Sums sums_of(std::string_view code) {
  Sums sums;
  const char* instructions = std::getenv("FLOPSTAT_INSTRUCTIONS");
  for (const auto& [opcode, count] : arithmetic) {
    if (count == &Work::tensor_bf16 && instructions != nullptr && std::string_view(instructions) == "all")
      sums.push_back(integers);
    if (has_opcode(code, opcode)) sums.push_back(count);
  }
  return sums;
}

void add_to_sums(const Run& run) {
  const Sums& sums = run.function->sums;
  if (run.function->module->context != run.context) die("a copy ran in another context than its own");
  for (const auto& [opcode, count] : arithmetic) {
    if (run.work.*count != 0 && std::ranges::count(sums, count) == 0) die("a copy of other code ran");
  }
  auto& to = *static_cast<Lines*>(device_memory(run.sums, sizeof(Lines)));
  const double scale = run.work.data->scale * (trap("miscounting_probes") ? 3 : 1);
  for (std::size_t index = 0; index < sums.size(); ++index) {
    const double each = sums[index] == integers ? integers_in_a_launch : run.work.*sums[index];
    const auto count = static_cast<std::uint64_t>(std::llround(each * scale));
    for (std::size_t line = 0; line < lines; ++line) to[line][index] += (count + line) / lines;
  }
}

}  // namespace fake
