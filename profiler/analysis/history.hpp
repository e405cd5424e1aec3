// The work of a job over time.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "common/profile.hpp"

namespace flopstat {

// What one process did on one GPU. Over the series, each count adds up to the report's for that work.
struct Track {
  std::string host;
  std::int64_t pid = 0;
  std::optional<std::int64_t> rank;
  std::string gpu;   // its UUID
  double start = 0;  // seconds after the job's first process started CUDA
  Series series;
};

// A stretch of a series, in seconds from its start, and the operations a second there.
struct Interval {
  double start;
  double seconds;
  double rate;
};

// The library draws a series from its samples alone. This makes it add up to the work of the same process and
// GPU.
Series fitted(Series series, const Operations& done, double dram_bytes);

// Operations that a bin could not have held were put in the wrong bin. They are then drawn by busy time, or
// if that is no better, not at all. `limits` are a second.
void hold_under(Series& series, const Operations& limits);

// The tracks on one time axis. Operations, bytes and seconds are summed, but for `paused`, which is the mean.
Series merged(std::span<const Track> tracks);

// The twentieth of the series with the highest rate. Nothing if it has no such operations.
std::optional<Interval> best_interval(const Series& series, Precision precision);

}  // namespace flopstat
