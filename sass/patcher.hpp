// Adds probes to a kernel's code. No instruction changes its address: one at each site becomes a jump to a
// probe after the code, which ends with that instruction and jumps back.
#pragma once

#include <vector>

#include "sass/code_survey.hpp"
#include "sass/probe_sites.hpp"

namespace flopstat::sass {

// Where a launch adds its counts: lines of 64-bit sums, so that its warps do not all wait for one.
inline constexpr std::size_t lines_of_sums = 16;
inline constexpr std::size_t sums_in_a_line = 16;

struct PatchRequest {
  std::span<const SitedCode> functions;  // the kernel first
  const Architecture& architecture;
  const CodeSurvey& survey;  // of them all
  unsigned registers;        // of a thread
  unsigned argument_offset;  // of the pointer to the sums, in constant bank 0
  bool calls_out;            // to a function of the driver's that returns
  bool may_take_registers;   // see PatchedCode
  bool needs_each_kind;      // of instruction, so one sum for each precision will not do
};

struct PatchedCode {
  std::vector<std::vector<Instruction>> functions;
  std::vector<Counter> counters;  // in the order of their sums
  unsigned registers = 0;
  // Each thread keeps its own sums, for want of uniform registers. That is slower, and fewer blocks fit.
  bool takes_registers = false;
};

// Throws Refusal.
PatchedCode add_probes(const PatchRequest& request);

}  // namespace flopstat::sass
