#pragma once

#include "counting/counters/schedule.hpp"

namespace flopstat {

// Decides which replays of a context's graphs to measure as a whole. The protocol is LaunchPolicy's.
class GraphSampler {
 public:
  GraphSampler(Gpu& gpu, DelayClock& clock)
      : gpu_(gpu), stats_(clock.stats()), budget_(clock.budget()), batches_(gpu, clock) {}

  // `free_counters` must end any other config on the context.
  Action decide(Graph& graph, const std::function<void()>& free_counters);
  void after_launch(Graph& graph, Action action, bool succeeded);

 private:
  Gpu& gpu_;
  DeviceStats& stats_;
  Budget& budget_;
  CountedBatches batches_;  // its own, so that a failure here does not stop the counting of ordinary launches
  double launch_start_ = 0;
};

}  // namespace flopstat
