#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace flopstat {

// The host's entry into an NVTX range, or with no names its exit.
struct RangeEvent {
  std::uint64_t visit;             // the same in both
  std::int64_t nanoseconds;        // an integer, since the program may trap inexact results
  std::vector<std::string> names;  // outermost first
};

}  // namespace flopstat
