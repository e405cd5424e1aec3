#pragma once

#include <span>

#include "common/profile.hpp"

namespace flopstat {

// Spreads one launch group's work over the run, at the rate of the counted launches in `records`. `bins`
// holds the launch group's seconds in each.
void add_to_series(Series& series, std::span<const double> bins, std::span<const WorkRecord> records,
                   HalfCode half);

}  // namespace flopstat
