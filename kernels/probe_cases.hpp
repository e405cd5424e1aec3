// Kernels that try each part of a probe, with the counts that they must give.
#pragma once

#include <string_view>
#include <vector>

#include "common/counters.hpp"

namespace flopstat::kernels {

struct ProbeCase {
  std::string_view symbol;
  Counts counts;  // of one launch
};

// It needs no GPU.
std::vector<ProbeCase> probe_cases(int capability);

// Runs each once on the current GPU, calls cudaProfilerStart, and runs each again. Returns the symbols of
// those that then fail, or whose outputs differ in any bit. Throws std::runtime_error.
std::vector<std::string_view> run_probe_cases();

}  // namespace flopstat::kernels
