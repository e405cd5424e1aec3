#include "timing/stretches.hpp"

#include <algorithm>
#include <utility>

#include "host/log.hpp"
#include "host/manners.hpp"
#include "model/launch_group.hpp"

namespace flopstat {
namespace {

constexpr std::uint64_t stretch = 256;
// Switching off and on again costs as much as tracing this many.
constexpr std::uint64_t worth_a_switch = 12;

}  // namespace

bool Stretches::traces(std::uint64_t launch, bool is_needed, bool is_alone) {
  if (pace_ == Pace::sparse) {
    trace_for_now();
    return true;
  }
  if (launch >= next_stretch_) {
    // At random, so that no part of a loop is always left out.
    next_stretch_ = launch + random_.between(6 * stretch, 14 * stretch);
    traced_until_ = launch + stretch;
  }
  if (is_needed) traced_until_ = std::max(traced_until_, launch + worth_a_switch);
  if (launch < traced_until_) {
    trace_for_now();
  } else if (!is_off_ && is_alone) {
    switch_off();
  }
  // Where threads launch side by side, tracing stays on, and they should not all come here to learn it.
  if (!is_off_ && launch >= traced_until_) traced_until_ = launch + worth_a_switch;
  next_switch_.store(is_off_ ? next_stretch_ : traced_until_, std::memory_order_relaxed);
  return !is_off_;
}

void Stretches::switch_off() {
  const ThreadStateGuard guard;
  tracer_.rest(skips_copies_ ? Rest::kernels_and_copies : Rest::kernels);
  is_off_ = true;
}

// While copies are traced, CUPTI slows a graph's kernels too.
void Stretches::skip_one(const CopyGate& copies) {
  // A copy enters first and looks second, so this goes the other way round.
  skips_copies_ = !has_held_a_copy_;
  if (!copies.is_empty()) skips_copies_ = false;
  switch_off();
  next_switch_ = 0;
}

bool Stretches::switch_on() {
  constexpr std::int64_t long_wait = 1'000'000;  // nanoseconds
  if (!is_off_) return false;
  const ThreadStateGuard guard;
  const std::int64_t start = tracer_.nanoseconds();
  await_quiet_();
  const bool has_waited_long = tracer_.nanoseconds() - start > long_wait;
  is_off_ = false;
  next_switch_ = skips_launches() ? 0 : never;
  tracer_.rest(Rest::none);
  skips_copies_ = false;
  return has_waited_long;
}

void Stretches::begin_again(const Progress& progress) {
  pace_ = Pace::sparse;
  trace_for_now();
  next_switch_ = never;
  reviewed_ = latest_ = progress;
  first_launch_ = progress.launches;
}

Stretches::Pace Stretches::pace_until(const Progress& progress) const {
  constexpr double dense = 5'000;  // launches a second
  const double seconds = progress.now - reviewed_.now;
  const auto launches = static_cast<double>(progress.launches - reviewed_.launches);
  const double busy = progress.busy_seconds - reviewed_.busy_seconds;
  // Untraced kernels are taken to run one after the other.
  const bool overlap = progress.kernel_seconds - reviewed_.kernel_seconds > 1.02 * busy;
  if (progress.launches - first_launch_ < launches_of_a_short_run || launches < dense * seconds ||
      busy <= 0 || overlap)
    return Pace::sparse;
  // An untraced kernel cannot be placed behind an untraced graph, so the larger saving is chosen.
  if (progress.nodes - reviewed_.nodes > progress.launches - reviewed_.launches) return Pace::sparse;
  if (busy < 0.9 * seconds) return Pace::host_bound;
  // Only a trace shows what else a queued kernel waits for.
  const bool has_only_kernels =
      progress.is_plain && progress.copy_seconds - reviewed_.copy_seconds < 0.01 * seconds;
  return has_only_kernels && !has_held_a_thread_ && busy <= longest_costly_kernel * launches ? Pace::gpu_bound
                                                                                             : Pace::sparse;
}

void Stretches::review(const Progress& progress) {
  constexpr double shortest_review = 0.35;
  // A rest, as between two requests, says nothing of the launches round it.
  const Progress before = std::exchange(latest_, progress);
  if (progress.launches == before.launches && progress.kernel_seconds == before.kernel_seconds)
    reviewed_.now += progress.now - before.now;
  if (progress.now - reviewed_.now < shortest_review) return;
  const Pace pace = pace_until(progress);
  reviewed_ = progress;
  if (std::exchange(pace_, pace) == pace) return;
  const char* sake = is_host_bound() ? "host's" : "GPU's";
  if (skips_launches()) {
    log_line("tracing only stretches, for the ", sake, " sake");
  } else {
    log_line("tracing every launch");
    trace_for_now();
  }
  next_switch_ = skips_launches() ? 0 : never;
}

}  // namespace flopstat
