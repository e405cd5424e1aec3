#pragma once

#include <span>

#include "common/estimate.hpp"

namespace flopstat {

// The launches of an overflow group differ by this much from their mean size.
inline constexpr double least_error_of_overflow = 0.07;

// Gives the work that has no count of its own that of like sizes of its kernel, by its threads.
void estimate_from_sizes(const Profile& profile, std::span<WorkEstimate> estimates);

}  // namespace flopstat
