#include "timing/stretches.hpp"

#include <algorithm>

#include "host/log.hpp"
#include "host/manners.hpp"

namespace flopstat {
namespace {

constexpr std::uint32_t stretch = 256;
// Switching off and on again costs as much as tracing this many.
constexpr std::uint32_t worth_a_switch = 24;

}  // namespace

bool Stretches::choose(bool is_needed, bool is_alone) {
  if (until_stretch_ == 0) {
    // At random, so that no part of a loop is always left out.
    random_ = (random_ * 6364136223846793005U) + 1442695040888963407U;
    until_stretch_ =
        (6 * stretch) + static_cast<std::uint32_t>((random_ >> 33U) % (std::uint64_t{8} * stretch));
    left_ = stretch;
  }
  --until_stretch_;
  if (is_needed || !is_host_bound_) left_ = std::max(left_, worth_a_switch);
  if (left_ > 0) {
    --left_;
    trace_for_now();
  } else if (!is_off_ && is_alone) {
    const ThreadStateGuard guard;
    tracer_.rest(true);
    is_off_ = true;
  }
  return !is_off_;
}

void Stretches::trace_for_now() {
  if (!is_off_) return;
  const ThreadStateGuard guard;
  await_quiet_();
  is_off_ = false;
  tracer_.rest(false);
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
  const bool is_host_bound = progress.launches >= of_a_short_run && launches >= dense * seconds && busy > 0 &&
                             busy < 0.9 * seconds && !overlap;
  if (is_host_bound != is_host_bound_)
    log_line(is_host_bound ? "tracing only stretches" : "tracing every launch");
  is_host_bound_ = is_host_bound;
  reviewed_ = progress;
  if (!is_host_bound_) trace_for_now();
}

}  // namespace flopstat
