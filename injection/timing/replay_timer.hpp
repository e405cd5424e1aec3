#pragma once

#include <atomic>
#include <deque>
#include <vector>

#include "model/replay_pattern.hpp"
#include "timing/tracer.hpp"

namespace flopstat {

// Times launches of graphs with an event on each side, on the clock of the trace records. It serves one
// context, under the session's lock.
class ReplayTimer {
 public:
  struct Events {
    enum class State : std::uint8_t { open, recorded, refused, launch_failed, orphaned };

    CUevent start = nullptr;
    CUevent end = nullptr;
    CUstream stream = nullptr;
    // Before and after the end was recorded.
    double launched = 0;
    double returned = 0;
    std::atomic<State> state = State::open;

    [[nodiscard]] bool has_failed() const { return state == State::launch_failed; }
  };

  struct Reading {
    bool is_ready = false;
    std::optional<ReplayPattern::Span> span{};  // absent if the launch failed, or cannot be timed
  };

  ReplayTimer(const Api& api, const Tracer& tracer) : api_(api), tracer_(tracer) {}

  // Null if there are none to be had. They are never freed, and `context` must be current.
  Events* take(CUcontext context, CUstream stream);
  // Call these two without the lock: the stream's queue may be full.
  void record_start(const Events& events);
  void record_end(Events& events, bool has_launched);
  // Once that is ready, it has the events back. `traced_end` is from the launch's records, if it has any.
  Reading read(Events& events, std::optional<double> traced_end);
  // Those that have not been read will give no time.
  void forget(CUcontext context);

 private:
  CUresult seconds_between(CUevent first, CUevent second, double& seconds) const;

  const Api& api_;
  const Tracer& tracer_;
  CUcontext context_ = nullptr;
  std::deque<Events> all_;
  std::vector<Events*> free_;
  // Events tell only the time between them, so each is timed from the one read before it.
  Events* latest_ = nullptr;
  double latest_end_ = 0;
  std::atomic<bool> was_refused_ = false;
};

}  // namespace flopstat
