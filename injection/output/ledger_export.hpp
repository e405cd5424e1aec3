#pragma once

#include "common/profile.hpp"
#include "model/ledger.hpp"

namespace flopstat {

// Appends the device, with the ledger's kernels, work and time series, to a profile whose process is filled
// in.
void export_ledger(const Ledger& ledger, DeviceRecord device, Profile& profile, const RangeBook& ranges = {});

}  // namespace flopstat
