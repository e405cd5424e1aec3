#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model/give_way.hpp"
#include "model/graph.hpp"
#include "model/key_table.hpp"
#include "model/replay_pattern.hpp"
#include "model/steps.hpp"

namespace flopstat {

// Everything known about the work launched on one device. Its size is capped, however long the run.
// Times are seconds since the start of the process. References into it stay valid.
class DeviceStats {
 public:
  static constexpr std::size_t max_kernels = 8192;
  static constexpr std::size_t max_launch_groups = 8192;
  static constexpr std::size_t max_overflow_sizes =
      2048;                                              // more launch groups, each for sizes that are close
  static constexpr std::size_t max_call_classes = 1024;  // the same for library calls
  static constexpr std::size_t max_shapes_per_kernel = 256;
  static constexpr std::size_t many_shapes = 32;
  static constexpr std::size_t max_launch_groups_per_shape = 64;
  static constexpr std::size_t max_parts = 2 * RangeBook::crowded;

  // With no chip, nothing is counted. Joinable stats ignore no arguments, so that every run has the same
  // launch groups.
  DeviceStats(const Chip* chip, double resident_threads, bool joinable = false)
      : chip_(chip), resident_threads_(resident_threads), joinable_(joinable) {}

  Kernel& add_kernel(std::string symbol, CodeTraits code, std::optional<SkipReason> never_counted = {});

  // Clears the ignored words in `arguments`. `call` is the library call that makes the launch, if any.
  LaunchGroup& launch_group_of(Kernel& kernel, const Geometry& geometry, Words& arguments,
                               const Call* call = nullptr);
  // The launch group that stands for any arguments.
  LaunchGroup& overflow_of(Shape& shape);

  // Call for each launch. What to file it under: the launch group's part for that range, or the launch group
  // itself.
  LaunchGroup& launch_in(LaunchGroup& launch_group, RangeId range) {
    return range == no_range && launch_group.latest_part == nullptr ? launch_group
                                                                    : launch_in_part(launch_group, range);
  }
  // Call for each replay. The range to file its nodes under.
  RangeId replay_in(Graph& graph, RangeId range);

  void add_time(LaunchGroup& launch_group, double start, double seconds);
  // For a launch between two traced stretches. False if no like launch has been timed yet.
  bool add_untraced(LaunchGroup& launch_group, double launched);
  // For an untraced launch of a graph. The first notes when its nodes ran, and the second counts them, as
  // lost if that is not known.
  void place_repeat(const ReplayPattern& pattern, ReplayPattern::Span span);
  void add_repeat(const ReplayPattern& pattern, std::optional<ReplayPattern::Span> span,
                  std::uint32_t correlation);
  // The first is for its record, and the second for its sums, which come later.
  void end_probed(ProbedLaunch& launch, double start, double seconds);
  void add_probed(const ProbedLaunch& launch, const std::optional<Counts>& counts);
  // `number` is the launch's among its launch group's, if it is an ordinary one.
  void add_sample(LaunchGroup& launch_group, double start, Sample sample, std::uint64_t number = 0);
  // For the nodes of a replay that was counted, and so not traced.
  void add_untraced_nodes(Graph& graph, double start);
  void add_pause(double start, double seconds) {
    paused_.add(start - origin_, seconds);
    steps_.log().add_pause(start - origin_, seconds);
  }
  void add_copy(Route route, double start, double seconds) {
    steps_.log().add_copy(route, start - origin_, seconds);
  }

  // Sets the launches so far apart, and keeps what they have shown. The times that it gives out are since
  // `origin` from then on.
  void begin_again(double origin);

  // Restores the needs of a launch group whose counted launch did not happen.
  void reconsider(LaunchGroup& launch_group) { touch(launch_group, false); }

  void set_has_probes() { has_probes_ = true; }
  // Each new shape then costs the program time, so kernels with many get fewer.
  void set_host_bound(bool is_host_bound) { is_host_bound_ = is_host_bound; }
  // As counting uses up its budget, kernels with ever new launch groups must matter more to be counted.
  void set_budget_used(double share) { budget_used_ = share; }

  // Call after adding times or samples: learns from them and updates each launch group's needs.
  // False if it gave way.
  bool digest(const GiveWay& give_way = never_give_way);
  [[nodiscard]] std::uint64_t digests() const { return digests_; }

  [[nodiscard]] const Chip* chip() const { return chip_; }
  [[nodiscard]] bool joinable() const { return joinable_; }
  [[nodiscard]] const std::deque<LaunchGroup>& launch_groups() const { return launch_groups_; }
  [[nodiscard]] std::size_t parts() const { return parts_; }
  [[nodiscard]] ProbedReplays& probed_replays() { return probed_replays_; }
  [[nodiscard]] const std::deque<Kernel>& kernels() const { return kernels_; }
  [[nodiscard]] GraphBook& graphs() { return graphs_; }
  [[nodiscard]] const GraphBook& graphs() const { return graphs_; }
  [[nodiscard]] Steps& steps() { return steps_; }
  [[nodiscard]] const Steps& steps() const { return steps_; }
  [[nodiscard]] const Timeline& busy() const { return busy_.timeline(); }
  [[nodiscard]] double busy_until() const { return busy_.latest_end(); }
  // It may be in the future: untraced launches are filed while they are queued.
  [[nodiscard]] double filed_until() const { return origin_ + latest_end_; }
  [[nodiscard]] const Timeline& paused() const { return paused_; }
  [[nodiscard]] double gpu_seconds() const { return gpu_seconds_; }

 private:
  // Null if there is none.
  Shape* find_shape(std::uint64_t key);
  Shape& add_shape(Kernel& kernel, std::uint64_t key);
  void set_geometry(Shape& shape, const Geometry& geometry, const Call* call);
  void set_call(Shape& shape, const Call& call);
  Shape& overflow_for(Kernel& kernel, const Geometry& geometry, const Call* call);
  Shape& overflow_of_call(Kernel& kernel, const Geometry& geometry, const Call& call);
  LaunchGroup& add_launch_group(Shape& shape);
  void update_needs(LaunchGroup& launch_group) const;
  LaunchGroup& fold(Shape& shape, std::uint64_t key);
  LaunchGroup& launch_in_part(LaunchGroup& launch_group, RangeId range);
  LaunchGroup& add_part(LaunchGroup& launch_group, RangeId range);
  void add_busy(LaunchGroup& launch_group, RangeId range, double start, double seconds);
  void note_untraced(LaunchGroup& launch_group, double seconds);
  void note_gap(double seconds);
  void add_seconds(const LaunchGroup& launch_group, double seconds);
  void touch(LaunchGroup& launch_group, bool new_evidence);

  const Chip* chip_;
  double resident_threads_;
  bool joinable_;
  std::deque<Kernel> kernels_;
  std::deque<Shape> shapes_;
  KeyTable<Shape*> shapes_by_key_;
  std::deque<LaunchGroup> launch_groups_;
  std::size_t parts_ = 0;
  std::size_t call_classes_ = 0;
  std::set<std::uint64_t> first_calls_;  // their keys
  int comparisons_left_ = 64;            // of one launch group between ranges
  GraphBook graphs_;
  ProbedReplays probed_replays_;
  std::deque<LaunchGroup*> touched_;
  std::deque<LaunchGroup*> to_review_;
  std::vector<LaunchGroup*> with_untraced_;
  BusyTime busy_;
  Timeline paused_;
  Steps steps_;
  double origin_ = 0;
  double gpu_seconds_ = 0;
  double latest_end_ = 0;  // of the launch filed last, which an untraced one follows
  double usual_gap_ = 0;   // between queued kernels
  std::uint64_t digests_ = 0;
  bool latest_is_traced_ = false;
  bool has_probes_ = false;
  bool is_host_bound_ = false;
  double budget_used_ = 0;
  bool sizes_keep_changing_ = false;
};

}  // namespace flopstat
