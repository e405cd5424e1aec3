#include "peaks/peaks.hpp"

#include <algorithm>

namespace flopstat {
namespace {

std::optional<Roof> measured_or(std::optional<double> limit, const DeviceRecord& device,
                                std::string_view peak, std::span<const DevicePeaks> measured) {
  const auto gpu = std::ranges::find(measured, device.uuid, &DevicePeaks::uuid);
  if (gpu != measured.end()) {
    const auto found = gpu->peaks.find(peak);
    const bool usable = found != gpu->peaks.end() && !found->second.lower_bound;
    const double burst = usable ? found->second.burst.value_or(0) : 0;
    if (burst > 0) return Roof{burst, true};
  }
  if (limit && *limit > 0) return Roof{*limit, false};
  return std::nullopt;
}

}  // namespace

std::string_view name(PeakStatus status) {
  constexpr EnumArray<PeakStatus, std::string_view> names{{"measured", "not supported", "failed"}};
  return names[status];
}

std::string_view peak_name(Precision precision, Sums sums) {
  if (sums == Sums::fp16 && precision == Precision::tensor_fp16) return "tensor_fp16_acc16";
  if (sums == Sums::fp16 && precision == Precision::tensor_fp8) return "tensor_fp8_acc16";
  return name(precision);
}

std::optional<Roof> roof(const DeviceRecord& device, Precision precision,
                         std::span<const DevicePeaks> measured, Sums sums) {
  return measured_or(ceiling(Hardware::of(device), device.max_clock_hz, precision, sums), device,
                     peak_name(precision, sums), measured);
}

std::optional<Roof> dram_roof(const DeviceRecord& device, std::span<const DevicePeaks> measured,
                              std::string_view peak) {
  return measured_or(device.dram_ceiling, device, peak, measured);
}

std::optional<Roof> highest_dram_roof(const DeviceRecord& device, std::span<const DevicePeaks> measured) {
  const std::optional<Roof> reading = dram_roof(device, measured);
  const std::optional<Roof> writing = measured_or(std::nullopt, device, dram_write_peak, measured);
  return reading && writing && writing->rate > reading->rate ? writing : reading;
}

std::optional<Roof> l2_roof(const DeviceRecord& device, std::span<const DevicePeaks> measured) {
  return measured_or(std::nullopt, device, l2_read_peak, measured);
}

std::string_view bus_peak(Route route) {
  constexpr EnumArray<Route, std::string_view> peaks{{"h2d_pinned", "d2h_pinned"}};
  return peaks[route];
}

std::optional<Roof> bus_roof(const DeviceRecord& device, Route route, std::span<const DevicePeaks> measured) {
  if (bus_peak(route).empty()) return std::nullopt;
  return measured_or(device.vitals.link_ceiling, device, bus_peak(route), measured);
}

}  // namespace flopstat
