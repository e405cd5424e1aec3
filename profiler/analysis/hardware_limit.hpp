// No GPU beats its own pipes, so a count that says so is wrong, and is withdrawn before anything prints it.
#pragma once

#include "common/estimate.hpp"

namespace flopstat {

// The operations a second that nothing on that GPU can exceed. Infinite where that is not known.
Operations hardware_limits(const DeviceRecord& device);

// As estimate_work, with such work uncounted.
std::vector<WorkEstimate> possible_estimates(const Profile& profile, bool on_shared_gpu);

}  // namespace flopstat
