#pragma once

#include <cstdint>

namespace flopstat {

// What the counters do with a launch.
enum class Action : std::uint8_t {
  trace,
  // Traced, with memory saved before it and the launching thread held after it. Only a kernel that soon ends
  // is then undone and replayed, since replay makes it many times longer.
  trial,
  count,
};

}  // namespace flopstat
