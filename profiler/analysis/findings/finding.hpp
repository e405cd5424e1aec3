// A cause of lost time. docs/internals/findings.md gives the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace flopstat {

enum class Cause : std::uint8_t {
  host_bound,
  sync,
  transfer,
  misaligned,
  padding,
  precision,
  unfused,
  small_grid,
  imbalance,
  slow_kernel,
  count_
};
std::string_view name(Cause cause);

// One finding.
struct Bottleneck {
  Cause cause;
  double seconds = 0;                  // at stake on one GPU, over the run
  std::optional<double> step_seconds;  // if most of that is in the steps
  std::string where;                   // a module, a range, or else the line and the kernel
  std::string symbol;                  // of the kernel with most at stake, if there is one
  std::string evidence;                // a sentence
  std::string advice;                  // a few words, with no capital or full stop
  std::string line;                    // in the user's Python code, if it is known
};

}  // namespace flopstat
