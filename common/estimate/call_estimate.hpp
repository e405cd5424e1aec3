#pragma once

#include <span>

#include "common/estimate.hpp"

namespace flopstat {

// Gives each record in a library call its useful work, which stands in for FLOPs that were not counted.
void apply_calls(const Profile& profile, std::span<WorkEstimate> estimates);

// A first guess at a node's tensor operations, by which its graph's total can be shared out.
void guess_from_call(const WorkRecord& node, WorkEstimate& estimate);

}  // namespace flopstat
