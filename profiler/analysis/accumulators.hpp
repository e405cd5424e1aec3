// GeForce cards have two roofs for FP16 and for FP8: one with FP32 sums, and one twice as high with FP16
// sums.
#pragma once

#include "analysis/report.hpp"

namespace flopstat {

Roofs fp16_sum_roofs(const DeviceRecord& device, std::span<const DevicePeaks> measured);

// The device with the higher roofs, if that work is under them.
std::optional<ReportedDevice> with_fp16_sums(const ReportedDevice& device, const KernelRecord& kernel,
                                             const WorkEstimate& work);

}  // namespace flopstat
