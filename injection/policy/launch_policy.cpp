#include "policy/launch_policy.hpp"

namespace flopstat {

void LaunchPolicy::step_aside() {
  if (windows_.replaying()) {
    windows_.end_epoch();
  } else {
    windows_.close();
  }
}

void LaunchPolicy::tidy() {
  constexpr double stale_window_seconds = 0.5;
  if (!windows_.epoch()) return;
  const double now = gpu_.now();
  const double unused = now - windows_.last_used();
  if (unused > stale_window_seconds) windows_.close();
  if (unused < windows_.turns().longest_unused() || now < next_tidy_) return;
  next_tidy_ = now + unused;
  // Giving the counters back waits for the GPU.
  if (windows_.settle()) windows_.end_epoch();
}

}  // namespace flopstat
