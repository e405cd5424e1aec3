#include "timing/stretches.hpp"

#include <algorithm>
#include <utility>

#include "host/log.hpp"
#include "host/manners.hpp"
#include "model/launch_group.hpp"

namespace flopstat {
namespace {

// In launches.
struct Rhythm {
  std::uint64_t stretch;
  std::uint64_t shortest_period;
  std::uint64_t longest_period;
};

constexpr Rhythm for_a_busy_host{256, 1536, 3584};
// Behind a queue, untraced kernels are placed back to back, so the gaps between them show as one. That must
// stay short of a stall.
constexpr Rhythm for_a_busy_gpu{96, 256, 512};

// Switching off and on again costs as much as tracing this many.
constexpr std::uint64_t worth_a_switch = 12;
// Copies often come in groups.
constexpr std::uint64_t lull_in_copies = 2 * worth_a_switch;

}  // namespace

bool Stretches::traces(std::uint64_t launch, bool is_needed, bool is_alone) {
  if (pace_ == Pace::sparse) {
    trace_for_now();
    return true;
  }
  if (launch >= next_stretch_) {
    const Rhythm& rhythm = is_host_bound() ? for_a_busy_host : for_a_busy_gpu;
    // At random, so that no part of a loop is always left out.
    next_stretch_ = launch + random_.between(rhythm.shortest_period, rhythm.longest_period);
    traced_until_ = launch + rhythm.stretch;
  }
  if (is_needed) traced_until_ = std::max(traced_until_, launch + worth_a_switch);
  if (launch < traced_until_) {
    trace_for_now();
  } else if (!is_off_ && is_alone) {
    switch_off();
  }
  // Where threads launch side by side, tracing stays on, and they should not all come here to learn it.
  if (!is_off_ && launch >= traced_until_) traced_until_ = launch + worth_a_switch;
  const std::uint64_t next_for_copies = is_off_ ? rest_copies(launch, is_alone) : never;
  next_switch_.store(is_off_ ? std::min(next_stretch_, next_for_copies) : traced_until_,
                     std::memory_order_relaxed);
  return !is_off_;
}

void Stretches::switch_off() {
  const ThreadStateGuard guard;
  tracer_.rest(true);
  is_off_ = true;
}

void Stretches::skip_one() {
  switch_off();
  next_switch_ = 0;
}

std::uint64_t Stretches::rest_copies(std::uint64_t launch, bool is_alone) {
  if (copies_ == nullptr || copies_are_off_ || !is_host_bound() || has_held_a_thread_) return never;
  const std::uint64_t due =
      std::max(latest_copy_.load(std::memory_order_relaxed), traced_until_) + lull_in_copies;
  if (launch < due) return due;
  // A copy enters the gate first and looks second, so this does the reverse.
  copies_are_off_ = true;
  if (!is_alone || !copies_->is_empty()) {
    copies_are_off_ = false;
    return launch + (8 * lull_in_copies);
  }
  const ThreadStateGuard guard;
  tracer_.rest_copies(true);
  return never;
}

void Stretches::wait_to_switch_on() {
  constexpr std::int64_t long_wait = 1'000'000;  // nanoseconds
  const std::int64_t start = tracer_.nanoseconds();
  await_quiet_();
  has_held_a_thread_ |= tracer_.nanoseconds() - start > long_wait;
}

void Stretches::resume_copies() {
  if (!copies_are_off_) return;
  const ThreadStateGuard guard;
  wait_to_switch_on();
  tracer_.rest_copies(false);
  copies_are_off_ = false;
  next_switch_ = std::min<std::uint64_t>(next_switch_, latest_copy_ + lull_in_copies);
}

void Stretches::trace_for_now() {
  if (!is_off_) return;
  resume_copies();
  const ThreadStateGuard guard;
  wait_to_switch_on();
  is_off_ = false;
  next_switch_ = skips_launches() ? 0 : never;
  tracer_.rest(false);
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
