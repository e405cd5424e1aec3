// What a job asked of its GPUs, besides arithmetic.
#pragma once

#include <optional>

#include "flopstat/profile.hpp"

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
};

}  // namespace flopstat
