#pragma once

#include "model/launch_group.hpp"

namespace flopstat {

// What the launch group lacks: first one reading of each pass, then new ones whenever its duration moves.
Needs needs_of(const LaunchGroup& launch_group, const Chip& chip);

}  // namespace flopstat
