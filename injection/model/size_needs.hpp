// A kernel whose sizes or arguments keep changing would need counts for ever. So it is sampled by size class.
#pragma once

#include "model/launch_group.hpp"

namespace flopstat {

// Call with each sample, before it is filed under the launch group.
void add_to_size_class(const LaunchGroup& launch_group, const Sample& sample);

// Takes out of the launch group's needs what its size class answers. The rest goes too, unless it is about
// enough of the GPU's time: the more of the budget has been used, the more. So counting ends by itself.
void spare_by_size(LaunchGroup& launch_group, double gpu_seconds, double share_of_budget_used);

// For every launch group of a program that has such a kernel. Its new sizes keep the instruction pass in use,
// and each change to another pass costs as much as hundreds of counts.
void spare_hardware_passes(LaunchGroup& launch_group, double gpu_seconds, double share_of_budget_used);

// Much work never matters enough for those two, so in a long run each size class gets its bytes from one
// launch.
void ask_bytes_for_size_class(LaunchGroup& launch_group, double gpu_seconds);

}  // namespace flopstat
