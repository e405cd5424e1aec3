#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/counters.hpp"
#include "common/source_map.hpp"
#include "sass/variables.hpp"

namespace flopstat::sass {

// Ends a copy's name, so that its trace records prove that it ran.
inline constexpr std::string_view probed_suffix = "_flopstat_probed";

// A copy of a kernel that counts its own arithmetic. It takes one more argument: the address of its sums.
struct ProbedKernel {
  std::vector<std::byte> cubin;               // with no other kernel; empty if this one has no arithmetic
  std::vector<Counter> counters;              // in the order of their sums
  std::vector<std::size_t> argument_offsets;  // of the original's arguments
  std::size_t argument_bytes = 0;
  std::vector<std::string>
      constants;                      // its __constant__ variables, which must be given the original's values
  bool takes_registers = false;       // see PatchedCode
  bool is_steered_by_memory = false;  // see CodeSurvey
  bool counts_other_instructions = false;
  std::shared_ptr<const SourceMap> source;  // null without a line table
};

struct ProbeOptions {
  bool may_take_registers = true;
  bool with_other_instructions = false;  // if that can be done
};

// Throws Refusal, or std::out_of_range for a damaged file.
ProbedKernel make_probed_kernel(const ElfFile& module, std::string_view symbol, const AddressOf& address_of,
                                ProbeOptions options = {});

}  // namespace flopstat::sass
