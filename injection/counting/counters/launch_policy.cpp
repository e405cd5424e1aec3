#include "counting/counters/launch_policy.hpp"

namespace flopstat {

void LaunchPolicy::stop_counting() {
  windows_.close();
  if (!windows_.replaying()) return;
  if (replays_after_trials() && !windows_.poll()) {
    windows_.end_epoch_when_idle();
  } else {
    windows_.end_epoch();
  }
}

void LaunchPolicy::release_idle_counters() {
  constexpr double stale_window_seconds = 0.5;
  if (windows_.has_leftovers()) windows_.poll();
  if (!windows_.epoch()) return;
  const double now = gpu_.now();
  const double unused = now - windows_.last_used();
  if (unused > stale_window_seconds) windows_.close();
  if (unused < windows_.backoff().longest_unused() || now < next_release_) return;
  next_release_ = now + unused;
  // Giving the counters back waits for the GPU.
  if (windows_.wait_for_idle()) windows_.end_epoch();
}

}  // namespace flopstat
