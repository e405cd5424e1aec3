// When a kind may next be counted.
#pragma once

#include "counting/counters/windows.hpp"
#include "host/log.hpp"

namespace flopstat {

enum class Action : std::uint8_t {
  trace,
  // Traced, with memory saved before it and the launching thread held after it. Only a kernel that soon ends
  // is then undone and replayed, since replay makes it many times longer.
  trial,
  count,
};

inline bool deferred(const Kind& kind) { return kind.schedule.launches < kind.schedule.deferred_until; }

inline Action defer(Kind& kind, Obstacle obstacle) {
  // Backoff says when to ask for the counters again, and must itself be asked often enough.
  const std::uint64_t part = obstacle == Obstacle::no_counters ? 64 : 4;
  if (kind.obstacle != obstacle) log_line("not counted (", name(obstacle), "): ", kind.kernel().symbol);
  kind.obstacle = obstacle;
  kind.schedule.deferred_until = kind.schedule.launches + (kind.schedule.launches / part) + 1;
  return Action::trace;
}

// Counting would falsify a short span that the program times. Work that runs nowhere else is counted there
// after a second, when a few readings among so many no longer matter.
inline bool is_kept_for_timers(Kind& kind, Gpu& gpu) {
  constexpr int many_refusals = 12;
  constexpr double patience = 1;
  if (!gpu.in_short_timed_span()) return false;
  Schedule& schedule = kind.schedule;
  if (schedule.timed_refusals == 0) schedule.first_timed_refusal = gpu.now();
  if (schedule.timed_refusals >= many_refusals) return gpu.now() - schedule.first_timed_refusal < patience;
  ++schedule.timed_refusals;
  return true;
}

// The kind's share of the GPU's time; for a recount, only the part at its new duration. Less if it can wait.
inline double share(const Kind& kind, const Ledger& ledger) {
  const double seconds = kind.needs.recount ? kind.bands[kind.current].traced.sum
                                            : std::max(kind.total_seconds(), kind.last_seconds.value_or(0));
  const double weight = kind.needs.urgent ? 1 : 0.2;
  return seconds == 0 ? 0 : weight * seconds / std::max(seconds, ledger.gpu_seconds());
}

}  // namespace flopstat
