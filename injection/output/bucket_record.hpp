#pragma once

#include "model/launch_group.hpp"

namespace flopstat {

// The record of a bucket, or of one range's `slice` of it, without its ids. `pooled` is the whole launch
// group's, and `overhead` is tracing's on each launch, if that is known.
WorkRecord describe(const LaunchGroup& launch_group, const DurationBucket& bucket, const Measured& slice,
                    const SumsByPass& pooled, std::optional<double> overhead, const Chip* chip);

}  // namespace flopstat
