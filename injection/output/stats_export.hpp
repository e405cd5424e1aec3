#pragma once

#include "common/profile.hpp"
#include "model/device_stats.hpp"

namespace flopstat {

// Appends the device, with its kernels, work and time series, to a profile whose process is filled
// in. False if it gave way, and left that unfinished.
bool export_stats(const DeviceStats& stats, DeviceRecord device, Profile& profile,
                  const RangeBook& ranges = {}, const GiveWay& give_way = never_give_way);

}  // namespace flopstat
