// What a GPU was measured to do, and the rates that kernels are compared with.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/profile.hpp"
#include "peaks/ceilings.hpp"

namespace flopstat {

inline constexpr std::string_view dram_read_peak = "dram_read";
inline constexpr std::string_view dram_write_peak = "dram_write";
inline constexpr std::string_view dram_copy_peak = "dram_copy";
inline constexpr std::string_view l2_read_peak = "l2_read";

enum class PeakStatus : std::uint8_t { measured, not_supported, failed, count_ };
std::string_view name(PeakStatus status);

// Operations or bytes a second; for a latency, seconds.
struct Peak {
  PeakStatus status = PeakStatus::measured;
  std::string reason;  // for any other status
  std::string unit;
  std::optional<double> burst;
  std::optional<double> sustained;
  std::optional<double> spread;    // of the bursts, as a share of `burst`
  std::optional<double> clock_hz;  // during the burst
  std::optional<double> sustained_clock_hz;
  std::optional<std::vector<std::string>> throttling;
  std::optional<double> ceiling;  // at `clock_hz`, or without one at the highest clock
  std::optional<double> datasheet;
  bool lower_bound = false;  // the GPU has a faster instruction
};

struct DevicePeaks {
  std::string uuid;
  std::string name;
  std::map<std::string, Peak, std::less<>> peaks;  // by the name of a case or a precision
  bool shared = false;                             // something else ran on the GPU meanwhile
  std::string settings{};                          // only in the cache: see GpuMonitor::settings
};

// The rate that a kernel is compared with.
struct Roof {
  double rate;
  bool measured;  // otherwise the ceiling at the highest clock
};

std::string_view peak_name(Precision precision, Sums sums);
std::optional<Roof> roof(const DeviceRecord& device, Precision precision,
                         std::span<const DevicePeaks> measured, Sums sums = Sums::usual);
std::optional<Roof> dram_roof(const DeviceRecord& device, std::span<const DevicePeaks> measured,
                              std::string_view peak = dram_read_peak);
// For traffic of any mix of reads and writes.
std::optional<Roof> highest_dram_roof(const DeviceRecord& device, std::span<const DevicePeaks> measured);
std::optional<Roof> l2_roof(const DeviceRecord& device, std::span<const DevicePeaks> measured);

// Empty for a route that does not cross the bus to the host.
std::string_view bus_peak(Route route);
std::optional<Roof> bus_roof(const DeviceRecord& device, Route route, std::span<const DevicePeaks> measured);

}  // namespace flopstat
