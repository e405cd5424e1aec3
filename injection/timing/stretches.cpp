#include "timing/stretches.hpp"

#include <algorithm>

#include "host/log.hpp"
#include "host/manners.hpp"

namespace flopstat {
namespace {

constexpr std::uint64_t stretch = 256;
// Switching off and on again costs as much as tracing this many.
constexpr std::uint64_t worth_a_switch = 12;

}  // namespace

bool Stretches::traces(std::uint64_t launch, bool is_needed, bool is_alone) {
  if (!is_host_bound_) return true;
  if (launch >= next_stretch_) {
    // At random, so that no part of a loop is always left out.
    next_stretch_ = launch + random_.between(6 * stretch, 14 * stretch);
    traced_until_ = launch + stretch;
  }
  if (is_needed) traced_until_ = std::max(traced_until_, launch + worth_a_switch);
  if (launch < traced_until_) {
    trace_for_now();
  } else if (!is_off_ && is_alone) {
    const ThreadStateGuard guard;
    tracer_.rest(true);
    is_off_ = true;
  }
  // Where threads launch side by side, tracing stays on, and they should not all come here to learn it.
  if (!is_off_ && launch >= traced_until_) traced_until_ = launch + worth_a_switch;
  next_switch_.store(is_off_ ? next_stretch_ : traced_until_, std::memory_order_relaxed);
  return !is_off_;
}

void Stretches::trace_for_now() {
  if (!is_off_) return;
  const ThreadStateGuard guard;
  await_quiet_();
  is_off_ = false;
  next_switch_ = 0;
  tracer_.rest(false);
}

void Stretches::begin_again(const Progress& progress) {
  trace_for_now();
  is_host_bound_ = false;
  next_switch_ = never;
  reviewed_ = progress;
  first_launch_ = progress.launches;
}

void Stretches::review(const Progress& progress) {
  constexpr double shortest_review = 0.35;
  constexpr std::uint64_t of_a_short_run = 20'000;
  constexpr double dense = 5'000;  // launches a second
  const double seconds = progress.now - reviewed_.now;
  if (seconds < shortest_review) return;
  const auto launches = static_cast<double>(progress.launches - reviewed_.launches);
  const double busy = progress.busy_seconds - reviewed_.busy_seconds;
  // Untraced kernels are taken to run one after the other.
  const bool overlap = progress.kernel_seconds - reviewed_.kernel_seconds > 1.02 * busy;
  const bool is_host_bound = progress.launches - first_launch_ >= of_a_short_run &&
                             launches >= dense * seconds && busy > 0 && busy < 0.9 * seconds && !overlap;
  if (is_host_bound != is_host_bound_)
    log_line(is_host_bound ? "tracing only stretches" : "tracing every launch");
  is_host_bound_ = is_host_bound;
  reviewed_ = progress;
  if (!is_host_bound_) trace_for_now();
  next_switch_ = is_host_bound_ ? 0 : never;
}

}  // namespace flopstat
