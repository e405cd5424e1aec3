// How a workload is measured. docs/internals/peaks.md gives the reasons.
#pragma once

#include <functional>

#include "common/gpu_monitor.hpp"
#include "peaks/peaks.hpp"
#include "workload.hpp"

namespace flopstat {

// Long enough for the voltage to recover.
inline constexpr double rest_seconds = 0.015;

using Sensor = std::function<std::optional<Conditions>()>;

struct Measurement {
  Peak peak;  // its rates, spread, clocks and throttling
  bool shared = false;
};

// The rounds that take about that long.
int rounds_for(kernels::Workload& workload, double seconds);

// With no `sustained_seconds`, bursts alone. `sensor` may be empty. Throws if the result is wrong.
Measurement measure(kernels::Workload& workload, double sustained_seconds, const Sensor& sensor);

}  // namespace flopstat
