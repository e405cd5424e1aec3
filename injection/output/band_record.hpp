#pragma once

#include "model/kind.hpp"

namespace flopstat {

// The record of a band, or of one range's `slice` of it, without its ids. `pooled` is the whole kind's, and
// `overhead` is tracing's on each launch, if that is known.
WorkRecord describe(const Kind& kind, const Band& band, const Measured& slice, const Tallies& pooled,
                    std::optional<double> overhead, const Chip* chip);

}  // namespace flopstat
