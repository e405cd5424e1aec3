#pragma once

#include <cstdint>
#include <memory>

#include "model/random.hpp"
#include "model/replay_pattern.hpp"

namespace flopstat {

// An untraced launch of a graph writes its nodes' ends over those of the last traced one. So between a
// pattern and the untraced launches that repeat it comes one whose records are discarded.
enum class ReplayTracing : std::uint8_t { plain, pattern, discarded, untraced };

// Which launches of one executable graph are traced. It learns from them later, in their order.
class ReplayHistory {
 public:
  // Tracing fewer costs about as much as the events and switches that spare it.
  static constexpr std::size_t fewest_nodes = 64;

  struct Launch {
    std::size_t nodes;
    RangeId range;
    double now;
    bool is_alone;  // no other launch is under way, so tracing may be switched
  };

  // For a launch that can neither stand for another nor go without.
  void trace(std::size_t nodes) {
    traced_nodes_ += nodes;
    interrupt();
  }
  ReplayTracing choose(const Launch& launch, Random& random);
  // The latest launch cannot stand for the next.
  void interrupt() { latest_ = ReplayTracing::plain; }
  // The program has changed the graph, and may do so before each launch.
  void begin_again() {
    traced_nodes_ = 0;
    interrupt();
  }

  void learn(std::shared_ptr<const ReplayPattern> pattern);
  // For a pattern whose records will not come.
  void doubt() { alike_ = 0; }
  void note_repeat(bool fits);
  // There is one by the time that a launch goes without its records.
  [[nodiscard]] const std::shared_ptr<const ReplayPattern>& pattern() const { return pattern_; }

 private:
  static constexpr std::uint32_t fewest_alike = 4;

  ReplayTracing latest_ = ReplayTracing::plain;
  RangeId latest_range_ = no_range;
  double latest_time_ = 0;
  std::uint64_t traced_nodes_ = 0;
  std::uint32_t since_pattern_ = 0;

  std::shared_ptr<const ReplayPattern> pattern_;
  std::uint64_t alike_ = 0;  // patterns in a row
  std::uint32_t alike_needed_ = fewest_alike;
  std::uint64_t fits_ = 0;  // since the last doubt
  bool has_misfit_ = false;
};

}  // namespace flopstat
