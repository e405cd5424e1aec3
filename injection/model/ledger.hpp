#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model/graph.hpp"

namespace flopstat {

// Everything known about the work launched on one device. Its size is capped, however long the run.
// Times are seconds since the start of the process. References into it stay valid.
class Ledger {
 public:
  static constexpr std::size_t max_kernels = 8192;
  static constexpr std::size_t max_kinds = 8192;
  static constexpr std::size_t max_folded_sizes = 2048;  // more kinds, each for sizes that are close
  static constexpr std::size_t max_shapes_per_kernel = 256;
  static constexpr std::size_t many_shapes = 32;
  static constexpr std::size_t max_kinds_per_shape = 64;
  static constexpr std::size_t max_parts = 2 * RangeBook::crowded;

  // With no chip, nothing is counted. A joinable ledger ignores no arguments, so that every run has the same
  // kinds.
  Ledger(const Chip* chip, double resident_threads, bool joinable = false)
      : chip_(chip), resident_threads_(resident_threads), joinable_(joinable) {}

  Kernel& add_kernel(std::string symbol, CodeTraits code, std::optional<Obstacle> never_counted = {});

  // Clears the ignored words in `arguments`. `call` is the library call that makes the launch, if any.
  Kind& kind_of(Kernel& kernel, const Geometry& geometry, Words& arguments, const Call* call = nullptr);
  // The kind that stands for any arguments.
  Kind& overflow_of(Shape& shape);

  // Call for each launch. What to file it under: the kind's part for that range, or the kind itself.
  Kind& launch_in(Kind& kind, RangeId range) {
    return range == no_range && kind.latest_part == nullptr ? kind : launch_in_part(kind, range);
  }
  // Call for each replay. The range to file its nodes under.
  RangeId replay_in(Graph& graph, RangeId range);

  void add_time(Kind& kind, double start, double seconds);
  // For a launch between two traced stretches. False if no like launch has been timed yet.
  bool add_untraced(Kind& kind, double launched);
  // The first is for its record, and the second for its sums, which come later.
  void end_probed(ProbedLaunch& launch, double start, double seconds);
  void add_probed(const ProbedLaunch& launch, const std::optional<Counts>& counts);
  void add_sample(Kind& kind, double start, Sample sample);
  // For the nodes of a replay that was counted, and so not traced.
  void add_untraced_nodes(Graph& graph, double start);
  void add_pause(double start, double seconds) { paused_.add(start, seconds); }

  // Restores the needs of a kind whose counted launch did not happen.
  void reconsider(Kind& kind) { touch(kind, false); }

  void set_has_probes() { has_probes_ = true; }
  // As counting uses up its budget, kernels with ever new kinds must matter more to be counted.
  void set_budget_used(double share) { budget_used_ = share; }

  // Call after adding times or samples: learns from them and updates each kind's needs.
  void digest();

  [[nodiscard]] const Chip* chip() const { return chip_; }
  [[nodiscard]] bool joinable() const { return joinable_; }
  [[nodiscard]] const std::deque<Kind>& kinds() const { return kinds_; }
  [[nodiscard]] std::size_t parts() const { return parts_; }
  [[nodiscard]] ProbedReplays& probed_replays() { return probed_replays_; }
  [[nodiscard]] const std::deque<Kernel>& kernels() const { return kernels_; }
  [[nodiscard]] GraphBook& graphs() { return graphs_; }
  [[nodiscard]] const GraphBook& graphs() const { return graphs_; }
  [[nodiscard]] const Timeline& busy() const { return busy_.timeline(); }
  [[nodiscard]] double busy_until() const { return busy_.latest_end(); }
  [[nodiscard]] const Timeline& paused() const { return paused_; }
  [[nodiscard]] double gpu_seconds() const { return gpu_seconds_; }

 private:
  void set_call(Shape& shape, const Call& call);
  Shape& overflow_for(Kernel& kernel, const Geometry& geometry, const Call* call);
  Kind& add_kind(Shape& shape);
  void update_needs(Kind& kind) const;
  Kind& fold(Shape& shape, std::uint64_t key);
  Kind& launch_in_part(Kind& kind, RangeId range);
  Kind& add_part(Kind& kind, RangeId range);
  void add_busy(const Kind& kind, double start, double seconds);
  void touch(Kind& kind, bool new_evidence);

  const Chip* chip_;
  double resident_threads_;
  bool joinable_;
  std::deque<Kernel> kernels_;
  std::deque<Kind> kinds_;
  std::size_t parts_ = 0;
  std::set<std::uint64_t> first_calls_;  // their keys
  int comparisons_left_ = 64;            // of one kind between ranges
  GraphBook graphs_;
  ProbedReplays probed_replays_;
  std::vector<Kind*> touched_;
  std::vector<Kind*> to_review_;
  std::vector<Kind*> with_untraced_;
  BusyTime busy_;
  Timeline paused_;
  double gpu_seconds_ = 0;
  double untraced_until_ = 0;
  bool has_probes_ = false;
  double budget_used_ = 0;
  bool sizes_keep_changing_ = false;
};

}  // namespace flopstat
