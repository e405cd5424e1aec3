// A kernel whose sizes or arguments keep changing would need counts for ever. So it is sampled by size class.
#pragma once

#include "model/kind.hpp"

namespace flopstat {

// Call with each sample, before it is filed under the kind.
void add_to_size_class(const Kind& kind, const Sample& sample);

// Takes out of the kind's needs what its size class answers. The rest goes too, unless it is about enough
// of the GPU's time: the more of the budget has been used, the more. So counting ends by itself.
void spare_by_size(Kind& kind, double gpu_seconds, double share_of_budget_used);

// For every kind of a program that has such a kernel. Its new sizes keep the instruction pass in use, and
// each change to another pass costs as much as hundreds of counts.
void spare_hardware_passes(Kind& kind, double gpu_seconds, double share_of_budget_used);

}  // namespace flopstat
