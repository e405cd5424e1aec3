// No GPU beats its own pipes, so a count that says so is wrong, and is withdrawn before anything prints it.
#pragma once

#include <span>

#include "common/estimate.hpp"

namespace flopstat {

// The operations a second that nothing on that GPU can exceed. Infinite where that is not known.
Operations hardware_limits(const DeviceRecord& device);

// Makes such work uncounted.
void withdraw_impossible(const Profile& profile, std::span<WorkEstimate> estimates);

}  // namespace flopstat
