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
  };

  ReplaySampler(const Api& api, const Tracer& tracer, const Program& program)
      : tracer_(tracer), program_(program), timer_(api, tracer) {}

  Choice choose(std::uint32_t correlation, CUcontext context, CUstream stream, DeviceStats& stats,
                const std::shared_ptr<const GraphLayout>& layout);
  [[nodiscard]] ReplayTimer& timer() { return timer_; }

  // Takes out those that untraced launches may have spoilt.
  void discard_from(Records& records) const;
  // Where to add a launch's records, or null.
  ReplayPattern* pattern_for(std::uint32_t correlation);
  // All the nodes that its graph is known to have are in.
  void note_complete(std::uint32_t correlation);

  // Call until it gives nothing, after each batch of records. `is_last` says that no more are expected.
  std::optional<Repeat> file_next(bool is_last);
  // Forgets the launches that it could not file.
  void give_up();
  void forget(CUcontext context);

 private:
  struct Recording {
    std::shared_ptr<ReplayPattern> pattern = std::make_shared<ReplayPattern>();
    std::optional<std::uint64_t> complete_in{};  // a value of `batches_`
  };
  struct Launch {
    std::uint32_t correlation;
    DeviceStats* stats;
    std::shared_ptr<const GraphLayout> layout;
    ReplayTimer::Events* events;
    double launched;
  };
  // It took another time than its pattern, and may be more like the next.
  struct Misfit {
    Launch launch;
    std::shared_ptr<const ReplayPattern> pattern;
    ReplayPattern::Span span;
    double found;
  };

  [[nodiscard]] bool is_whole(const Recording& recording, std::uint32_t correlation) const;
  // False if the first launch is not ready.
  bool advance(bool is_last, std::optional<Repeat>& filed);
  std::optional<Repeat> file_misfit(bool is_last);
  static Repeat file(const Launch& launch, std::shared_ptr<const ReplayPattern> pattern,
                     ReplayPattern::Span span);

  const Tracer& tracer_;
  const Program& program_;
  ReplayTimer timer_;
  Random random_;
  std::deque<Launch> launches_;
  std::unordered_map<std::uint32_t, Recording> recordings_;
  std::deque<Misfit> misfits_;
  std::unordered_set<std::uint32_t> discarded_;
  std::deque<std::uint32_t> discarded_in_order_;
  std::uint32_t latest_record_ = 0;  // its correlation
  std::uint64_t batches_ = 0;
};

}  // namespace flopstat
