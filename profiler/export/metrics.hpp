#pragma once

#include <prometheus/metric_family.h>

#include "live/follower.hpp"

namespace flopstat {

using Metrics = std::vector<prometheus::MetricFamily>;

// docs/guides/live.md lists them. A figure that is unknown has no series.
Metrics metrics_of(const Follower& follower, const std::string& job_id);

// A new sample can lower an estimate, and Prometheus takes a counter that falls for one that began anew.
void keep_counters_from_falling(Metrics& metrics, const Metrics& earlier);

}  // namespace flopstat
