#include "counting/counters/launch_policy.hpp"

namespace flopstat {

void LaunchPolicy::stop_counting() {
  batches_.close();
  if (!batches_.replaying()) return;
  if (replays_after_trials() && !batches_.poll()) {
    batches_.end_config_when_idle();
  } else {
    batches_.end_config();
  }
}

void LaunchPolicy::release_idle_counters() {
  constexpr double stale_batch_seconds = 0.5;
  if (batches_.has_leftovers()) batches_.poll();
  if (!batches_.config()) return;
  const double now = gpu_.now();
  const double unused = now - batches_.last_used();
  if (unused > stale_batch_seconds) batches_.close();
  if (unused < batches_.backoff().longest_unused() || now < next_release_) return;
  next_release_ = now + unused;
  // Giving the counters back waits for the GPU.
  if (batches_.wait_for_idle()) batches_.end_config();
}

}  // namespace flopstat
