#include "analysis/accumulators.hpp"

namespace flopstat {

Roofs fp16_sum_roofs(const DeviceRecord& device, std::span<const DevicePeaks> measured) {
  Roofs roofs;
  for (const Precision precision : all_of<Precision>) {
    if (gains_by_fp16_sums(Hardware::of(device), precision))
      roofs[precision] = roof(device, precision, measured, Sums::fp16);
  }
  return roofs;
}

std::optional<ReportedDevice> with_fp16_sums(const ReportedDevice& device, const KernelRecord& kernel,
                                             const WorkEstimate& work) {
  // Where the code could not be read, the rate tells. A card can boost this far past a ceiling's clock.
  constexpr double beyond_fp32_sums = 1.25;
  std::optional<ReportedDevice> faster;
  for (const Precision precision : {Precision::tensor_fp16, Precision::tensor_fp8}) {
    const std::optional<Roof>& usual = device.roofs[precision];
    if (!usual || !device.fp16_sum_roofs[precision]) continue;
    const double done = work.groups[Group::tensor].counts[counter_of(precision)];
    if (!kernel.sums_in_fp16 && !(work.seconds && done > beyond_fp32_sums * usual->rate * *work.seconds))
      continue;
    if (!faster) faster = device;
    faster->roofs[precision] = device.fp16_sum_roofs[precision];
  }
  return faster;
}

}  // namespace flopstat
