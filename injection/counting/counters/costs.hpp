// What counting is expected to cost, in seconds, from measurements on an H100. The budget is charged real
// time.
#pragma once

#include "counting/counters/gpu.hpp"

namespace flopstat::cost {

inline constexpr double config = 0.25;
inline constexpr double whole_graph = 0.4;

// Of a patched kernel. Most run 1 to 14 times slower.
inline constexpr double worst_slowdown = 40;

inline double batch(std::size_t pass) { return pass == instruction_pass ? 0.002 : 0.042; }

inline double launch(std::size_t pass, double kernel_seconds) {
  return pass == instruction_pass ? 1e-4 + (10 * kernel_seconds) : 1e-3;
}

}  // namespace flopstat::cost
