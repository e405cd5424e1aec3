// What a job asked of its GPUs, besides arithmetic.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "analysis/pipe_estimate.hpp"
#include "peaks/peaks.hpp"

namespace flopstat {

struct RouteUse {
  Transfers transfers;
  std::optional<double> percent_of_bus;  // while copying; only to and from the host
  bool against_ceiling = false;          // that peak was not measured
};

struct GpuUse {
  std::optional<EnumArray<Route, RouteUse>> routes;
  std::optional<double> joules;  // of the whole GPUs, during flopstat's pauses too
  Stats clock_hz;                // see Vitals for these two
  EnumArray<Throttle, std::uint64_t> throttled;
  std::optional<PipeEstimate> estimate;  // of the GPUs without counters

  // The reasons that held for a tenth of the readings or more, the commonest first.
  [[nodiscard]] std::vector<Throttle> lasting_throttles() const;
};

class GpuUseMeter {
 public:
  // One process's use of one GPU.
  void add(const DeviceRecord& device, std::span<const DevicePeaks> peaks);
  [[nodiscard]] GpuUse total() const;

 private:
  GpuUse use_{.routes = EnumArray<Route, RouteUse>{}};
  EnumArray<Route, double> seconds_at_bus_peak_;  // NaN if a peak is unknown
  std::map<std::string, std::vector<EnergySpan>> energy_by_gpu_;
  bool energy_missing_ = false;
  std::map<std::string, DeviceRecord> estimated_gpus_;  // each with the activity of all its processes
};

}  // namespace flopstat
