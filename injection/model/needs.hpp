#pragma once

#include "model/launch_group.hpp"

namespace flopstat {

// What the launch group lacks: first one reading of each pass, then new ones whenever its duration moves.
Needs needs_of(const LaunchGroup& launch_group, const Chip& chip);
// For needs that were found before CUPTI refused a pass.
void drop_refused(Needs& needs, const Chip& chip);

TensorSearch tensor_search(const LaunchGroup& launch_group, const Chip& chip);

}  // namespace flopstat
