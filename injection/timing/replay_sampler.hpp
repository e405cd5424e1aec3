#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "model/graph_layout.hpp"
#include "state/program.hpp"
#include "timing/replay_timer.hpp"

namespace flopstat {

// Tracing slows each node of a graph. So of a graph that keeps repeating itself, only some launches are
// traced. Events time the others, and their nodes are filed as those of the traced one before. Used under the
// session's lock.
class ReplaySampler {
 public:
  struct Choice {
    ReplayTracing tracing = ReplayTracing::plain;
    ReplayTimer::Events* events = nullptr;  // to be recorded round the launch
  };
  // A launch with no records of its own, whose nodes have been filed.
  struct Repeat {
    std::uint32_t correlation;
    std::shared_ptr<const ReplayPattern> pattern;
    bool is_timed;
  };
  // What is still to be waited for.
  enum class Awaits : std::uint8_t { more_records, running_launches, nothing };

  ReplaySampler(const Api& api, const Tracer& tracer, const Program& program)
      : tracer_(tracer), program_(program), timer_(api, tracer) {}

  Choice choose(std::uint32_t correlation, CUcontext context, CUstream stream, DeviceStats& stats,
                const std::shared_ptr<const GraphLayout>& layout);
  [[nodiscard]] ReplayTimer& timer() { return timer_; }

  // Takes out those that untraced launches may have spoilt.
  void discard_from(Records& records) const;
  [[nodiscard]] bool discards(std::uint32_t correlation) const { return discarded_.contains(correlation); }
  // Where to add a launch's records, or null.
  ReplayPattern* pattern_for(std::uint32_t correlation);
  // All the nodes that its graph is known to have are in.
  void note_complete(std::uint32_t correlation);

  // Call until it gives nothing.
  std::optional<Repeat> file_next(Awaits awaits);

 private:
  struct Recording {
    std::shared_ptr<ReplayPattern> pattern = std::make_shared<ReplayPattern>();
    std::optional<double> completed{};
  };
  struct Launch {
    std::uint32_t correlation;
    DeviceStats* stats;
    std::shared_ptr<const GraphLayout> layout;
    ReplayTimer::Events* events;
    double launched;
  };
  // A repeat whose time has been read.
  struct Ended {
    Launch launch;
    std::shared_ptr<const ReplayPattern> pattern;
    std::optional<ReplayPattern::Span> span;
    double read;
  };

  // These three give false if the launch is not ready.
  bool read_next(Awaits awaits);
  bool read_pattern(const Launch& launch, const Recording& recording, Awaits awaits);
  bool read_repeat(const Launch& launch, Awaits awaits);
  ReplayTimer::Reading read_events(const Launch& launch, std::optional<double> traced_end, Awaits awaits);
  // Moves the first misfit on, if there is no more to learn of it.
  bool match_misfit(bool is_last);

  const Tracer& tracer_;
  const Program& program_;
  ReplayTimer timer_;
  Random random_;
  std::deque<Launch> launches_;
  std::unordered_map<std::uint32_t, Recording> recordings_;
  std::deque<Ended> misfits_;  // they took another time than their pattern, and may be more like the next
  std::optional<Ended> to_file_;
  std::unordered_set<std::uint32_t> discarded_;
  std::deque<std::uint32_t> discarded_in_order_;
  std::uint32_t latest_complete_ = 0;  // its correlation
};

}  // namespace flopstat
