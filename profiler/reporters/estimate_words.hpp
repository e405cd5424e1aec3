// How an estimate from pipe activity is said, so that it is never taken for a count.
#pragma once

#include "analysis/pipe_estimate.hpp"
#include "common/json.hpp"

namespace flopstat {

// "~610 TFLOP/s tensor, if 16-bit"
std::string estimated_rate(const PipeEstimate& estimate, Activity pipe);

Json estimate_as_json(const std::optional<PipeEstimate>& estimate);

}  // namespace flopstat
