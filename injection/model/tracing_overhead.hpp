// CUPTI times a kernel by adding code to each block, which slows kernels with many short blocks by up to a
// fifth. A hardware pass times the launch without that code, so comparing the two gives the overhead.
#pragma once

#include "model/launch_group.hpp"

namespace flopstat {

// The most that tracing can add to one launch, in seconds, on a GPU that holds `resident_threads` at once.
double most_tracing_overhead(const Geometry& geometry, double resident_threads);

// What tracing added to each launch of the bucket. Nothing if none was traced, or no like launch was timed
// both ways.
std::optional<double> tracing_overhead(const LaunchGroup& launch_group, const DurationBucket& bucket);

}  // namespace flopstat
