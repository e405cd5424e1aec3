// When a launch group may next be counted.
#pragma once

#include "counting/action.hpp"
#include "counting/counters/counted_batches.hpp"
#include "host/log.hpp"

namespace flopstat {

inline bool deferred(const LaunchGroup& launch_group) {
  return launch_group.schedule.launches < launch_group.schedule.deferred_until;
}

inline Action defer(LaunchGroup& launch_group, SkipReason skip_reason) {
  // Backoff says when to ask for the counters again, and must itself be asked often enough.
  const std::uint64_t part = skip_reason == SkipReason::no_counters ? 64 : 4;
  if (launch_group.skip_reason != skip_reason)
    log_line("not counted (", name(skip_reason), "): ", launch_group.kernel().symbol);
  launch_group.skip_reason = skip_reason;
  launch_group.schedule.deferred_until =
      launch_group.schedule.launches + (launch_group.schedule.launches / part) + 1;
  return Action::trace;
}

// Counting would falsify a short span that the program times. Work that runs nowhere else is counted there
// after a second, when a few readings among so many no longer matter.
inline bool is_kept_for_timers(LaunchGroup& launch_group, Gpu& gpu) {
  constexpr int many_refusals = 12;
  constexpr double patience = 1;
  if (!gpu.in_short_timed_span()) return false;
  Schedule& schedule = launch_group.schedule;
  if (schedule.timed_refusals == 0) schedule.first_timed_refusal = gpu.now();
  if (schedule.timed_refusals >= many_refusals) return gpu.now() - schedule.first_timed_refusal < patience;
  ++schedule.timed_refusals;
  return true;
}

// The launch group's share of the GPU's time; for a recount, only the part at its new duration. Less if it
// can wait.
inline double share(const LaunchGroup& launch_group, const DeviceStats& stats) {
  if (launch_group.needs.for_size_class) return launch_group.shape->size_class->seconds / stats.gpu_seconds();
  const double seconds = launch_group.needs.recount
                             ? launch_group.buckets[launch_group.current].traced.sum
                             : std::max(launch_group.total_seconds(), launch_group.last_seconds.value_or(0));
  const double weight = launch_group.needs.urgent ? 1 : 0.2;
  return seconds == 0 ? 0 : weight * seconds / std::max(seconds, stats.gpu_seconds());
}

}  // namespace flopstat
