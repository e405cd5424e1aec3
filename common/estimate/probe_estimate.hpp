#pragma once

#include <span>

#include "common/estimate.hpp"

namespace flopstat {

// Gives work the FLOPs that probes counted, in place of the counters', and takes the probes' cost out of its
// time. docs/internals/probes.md gives the method.
void apply_probes(const Profile& profile, std::span<WorkEstimate> estimates);

}  // namespace flopstat
