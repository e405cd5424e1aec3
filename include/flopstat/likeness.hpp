// When two launches are taken to have done the same work. The sampler and the analysis must agree on it.
#pragma once

#include <algorithm>
#include <cmath>

#include "flopstat/stats.hpp"

namespace flopstat {

// Short kernels jitter by microseconds, and a duration read from the counters is 1 to 4 us too long.
inline constexpr double duration_jitter = 4e-6;

inline bool within_factor(double seconds, double other_seconds, double factor) {
  return std::max(seconds, other_seconds) <= (std::min(seconds, other_seconds) * factor) + duration_jitter;
}

// A graph's node takes the counts of launches with its arguments while its duration is within this factor.
inline constexpr double reach_of_a_twin = 1.5;

inline bool similar_duration(double seconds, double other_seconds) {
  return within_factor(seconds, other_seconds, 1.1);
}

// A patched launch is taken to have lasted as long as the one before. That is no guide where durations hop
// about: where a kind's launches so often begin a new visit to one of its bands.
inline bool erratic(std::uint64_t visits, std::uint64_t timed_launches) {
  return visits > 4 && 4 * visits > timed_launches;
}

// Branches on the data, as in a division, move a steady kernel's count a little.
inline bool steady(const Stats& amounts) { return amounts.max - amounts.min <= 1e-3 * amounts.max; }

}  // namespace flopstat
