// When two launches are taken to have done the same work. The sampler and the analysis must agree on it.
#pragma once

#include <algorithm>
#include <cmath>

#include "common/stats.hpp"

namespace flopstat {

// Traced durations of the same short kernel differ by this much.
inline constexpr double trace_jitter = 0.25e-6;
// A duration read from the counters is 1 to 4 us too long. A cold cache can add as much.
inline constexpr double counter_overhead = 4e-6;

inline bool within_factor(double seconds, double other_seconds, double factor, double slack = trace_jitter) {
  return std::max(seconds, other_seconds) <= (std::min(seconds, other_seconds) * factor) + slack;
}

inline bool similar_duration(double seconds, double other_seconds, double slack = trace_jitter) {
  return within_factor(seconds, other_seconds, 1.1, slack);
}

inline double slack_for(bool either_is_from_counters) {
  return either_is_from_counters ? counter_overhead : trace_jitter;
}

// A graph's node takes the counts of launches with its arguments while its duration is within this factor,
// and `counter_overhead`. What is not within 10% shows in the error.
inline constexpr double reach_of_a_twin = 1.5;

// A patched launch is taken to have lasted as long as the one before. That is no guide where durations hop
// about: where a launch group's launches so often begin a new visit to one of its buckets.
inline bool erratic(std::uint64_t visits, std::uint64_t timed_launches) {
  return visits > 4 && 4 * visits > timed_launches;
}

// Branches on the data, as in a division, move a steady kernel's count a little.
inline bool steady(const Stats& amounts) { return amounts.max - amounts.min <= 1e-3 * amounts.max; }
// Probed launches that differ by no more are sampled, and not all probed.
inline bool repeats(const Stats& amounts) { return amounts.max - amounts.min <= 1e-2 * amounts.max; }

}  // namespace flopstat
