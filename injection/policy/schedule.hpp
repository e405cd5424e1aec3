// When a kind may next be counted.
#pragma once

#include "policy/windows.hpp"

namespace flopstat {

enum class Treatment : std::uint8_t {
  trace,
  // Traced, with the launching thread held until the kernel ends. A counted launch blocks, so a kernel that
  // waits for its host or for a later kernel would hang; one that ends while the thread is held needs
  // neither.
  rehearse,
  count,
};

inline constexpr double shortest_hold = 0.05;  // of a rehearsal, in seconds

// Code that cannot poll cannot wait, whatever its arguments, so one rehearsal serves all its kinds.
inline bool safe_to_block(const Kind& kind) {
  return kind.schedule.rehearsed || (kind.kernel().rehearsed && !kind.kernel().code.polls);
}

// Call just after the launch.
inline void finish_rehearsal(Kind& kind, Windows& windows) {
  constexpr int rehearsals_before_giving_up = 2;
  const bool ended = windows.hold(shortest_hold + (2 * kind.last_seconds.value_or(0)));
  Kind& live = kind.successor();  // a long wait files records, which can merge kinds
  if (ended) {
    live.schedule.rehearsed = true;
    live.kernel().rehearsed = true;
  } else if (++live.schedule.failed_rehearsals >= rehearsals_before_giving_up) {
    live.kernel().never_counted = Obstacle::waits;
  }
}

inline bool deferred(const Kind& kind) { return kind.schedule.launches < kind.schedule.deferred_until; }

inline Treatment defer(Kind& kind, Obstacle obstacle) {
  // Turns says when to ask for the counters again, and must itself be asked often enough.
  const std::uint64_t part = obstacle == Obstacle::no_counters ? 64 : 4;
  kind.obstacle = obstacle;
  kind.schedule.deferred_until = kind.schedule.launches + (kind.schedule.launches / part) + 1;
  return Treatment::trace;
}

// The kind's share of the GPU's time; for a recount, only the part at its new duration. Less if it can wait.
inline double share(const Kind& kind, const Ledger& ledger) {
  const double seconds = kind.needs.recount ? kind.bands[kind.current].traced.sum
                                            : std::max(kind.total_seconds(), kind.last_seconds.value_or(0));
  const double weight = kind.needs.urgent ? 1 : 0.2;
  return seconds == 0 ? 0 : weight * seconds / std::max(seconds, ledger.gpu_seconds());
}

}  // namespace flopstat
