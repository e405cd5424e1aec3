#include "counting/counters/counting_run.hpp"

namespace flopstat {

Action CountingRun::decide(Kind& kind, std::optional<Obstacle> obstacle) {
  const Kernel& kernel = kind.kernel();
  if (!obstacle) obstacle = open_for(kernel);
  if (!obstacle) {
    windows_.begin_launch();
    return Action::count;
  }
  stop_counting();
  may_be_waiting_ |= kernel.never_counted.has_value();
  kind.obstacle = *obstacle;
  return Action::trace;
}

void CountingRun::after_launch(Kind& kind, Action action, bool succeeded) {
  if (action == Action::count) windows_.end_launch(kind, succeeded);
}

std::optional<Obstacle> CountingRun::open_for(const Kernel& kernel) {
  if (kernel.never_counted) return kernel.never_counted;
  if (windows_.unavailable()) return Obstacle::no_counters;
  if (!wait_for_idle()) return Obstacle::gpu_busy;
  if (windows_.is_open() || windows_.open({.passes = just(plan_.pass)})) return std::nullopt;
  return Obstacle::no_counters;
}

// A launch that is skipped costs its kernel the exact count, so long copies and graphs are waited for.
bool CountingRun::wait_for_idle() {
  constexpr double patience = 10;
  if (patient_ && !may_be_waiting_) return patient_ = windows_.hold(patience, Delay::pause);
  may_be_waiting_ = !windows_.wait_for_idle();
  return !may_be_waiting_;
}

}  // namespace flopstat
