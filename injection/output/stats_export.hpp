#pragma once

#include "common/profile.hpp"
#include "model/device_stats.hpp"

namespace flopstat {

// Appends the device, with its kernels, work and time series, to a profile whose process is filled
// in.
void export_stats(const DeviceStats& stats, DeviceRecord device, Profile& profile,
                  const RangeBook& ranges = {});

}  // namespace flopstat
