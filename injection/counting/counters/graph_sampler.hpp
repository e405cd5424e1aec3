#pragma once

#include "counting/counters/schedule.hpp"

namespace flopstat {

// Decides which replays of a context's graphs to measure as a whole. The protocol is LaunchPolicy's.
class GraphSampler {
 public:
  GraphSampler(Gpu& gpu, DelayClock& clock)
      : gpu_(gpu), ledger_(clock.ledger()), budget_(clock.budget()), windows_(gpu, clock) {}

  // `free_counters` must end any other epoch on the context.
  Action decide(Graph& graph, const std::function<void()>& free_counters);
  void after_launch(Graph& graph, Action action, bool succeeded);

 private:
  Gpu& gpu_;
  Ledger& ledger_;
  Budget& budget_;
  Windows windows_;  // its own, so that a failure here does not stop the counting of ordinary launches
  double launch_start_ = 0;
};

}  // namespace flopstat
