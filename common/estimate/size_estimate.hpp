#pragma once

#include <span>

#include "common/estimate.hpp"

namespace flopstat {

// Gives the work that has no count of its own that of like sizes of its kernel, by its threads.
void estimate_from_sizes(const Profile& profile, std::span<WorkEstimate> estimates);

}  // namespace flopstat
