// What a kernel's probed copy does beyond the original.
#pragma once

#include <string_view>

#include "machine.hpp"

namespace fake {

inline constexpr double probe_slowdown = 1.2;

// Which of a run's counts that code adds up, in the order of their sums.
Sums sums_of(std::string_view code);
void add_to_sums(const Run& run);

}  // namespace fake
