#include "counting/counters/counting_run.hpp"

namespace flopstat {

Action CountingRun::decide(LaunchGroup& launch_group, std::optional<SkipReason> skip_reason) {
  const Kernel& kernel = launch_group.kernel();
  if (!skip_reason) skip_reason = open_for(kernel);
  if (!skip_reason) {
    batches_.begin_launch();
    return Action::count;
  }
  stop_counting();
  may_be_waiting_ |= kernel.never_counted.has_value();
  launch_group.skip_reason = *skip_reason;
  return Action::trace;
}

void CountingRun::after_launch(LaunchGroup& launch_group, Action action, bool succeeded) {
  if (action == Action::count) batches_.end_launch(launch_group, succeeded);
}

std::optional<SkipReason> CountingRun::open_for(const Kernel& kernel) {
  if (kernel.never_counted) return kernel.never_counted;
  if (batches_.unavailable()) return SkipReason::no_counters;
  if (!wait_for_idle()) return SkipReason::gpu_busy;
  if (batches_.is_open() || batches_.open({.passes = just(plan_.pass)})) return std::nullopt;
  return SkipReason::no_counters;
}

// A launch that is skipped costs its kernel the exact count, so long copies and graphs are waited for.
bool CountingRun::wait_for_idle() {
  constexpr double patience = 10;
  if (patient_ && !may_be_waiting_) return patient_ = batches_.hold(patience, Delay::pause);
  may_be_waiting_ = !batches_.wait_for_idle();
  return !may_be_waiting_;
}

}  // namespace flopstat
