#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <unordered_map>

#include "timing/records.hpp"

namespace flopstat {

// A dependent launch starts early, and waits for the kernel before it on its stream. That time is not its
// own.
class StreamOrder {
 public:
  // Also sorts the runs by their start.
  void take_out_waits(std::span<KernelRun> runs) {
    if (!std::ranges::is_sorted(runs, {}, &KernelRun::start))
      std::ranges::stable_sort(runs, {}, &KernelRun::start);
    constexpr std::size_t most_streams = 4096;
    if (latest_.size() > most_streams) latest_.clear();
    for (KernelRun& run : runs) {
      if (!run.seconds) continue;
      const Interval own{run.start, run.start + *run.seconds};
      Interval& before = latest_[run.stream];
      if (before.start <= own.start && own.start < before.end && before.end < own.end) {
        run.start = before.end;
        run.seconds = own.end - before.end;
      }
      before = own;
    }
  }

 private:
  struct Interval {
    double start = 0;
    double end = 0;
  };

  std::unordered_map<std::uint32_t, Interval> latest_;  // by stream
};

}  // namespace flopstat
