// How launches are grouped: a kernel has shapes, a shape has launch groups, a launch group has buckets of
// duration.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/size_sample.hpp"
#include "model/call.hpp"
#include "model/duration_bucket.hpp"
#include "model/random_sample.hpp"
#include "model/stack_tallies.hpp"
#include "sass/code_traits.hpp"

namespace flopstat {

struct LaunchGroup;
struct Kernel;

// A launch's arguments, with addresses blanked.
using Words = std::vector<std::uint32_t>;

// Up to this many seconds, a kernel's duration is much of it latency, and tells little of its work.
inline constexpr double longest_brief_kernel = 25e-6;

// Tracing adds half a percent or more to kernels that take no longer than this.
inline constexpr double longest_costly_kernel = 100e-6;

// So many are traced before any goes without.
inline constexpr std::uint64_t launches_of_a_short_run = 20'000;

// An integer, since the program may trap inexact results.
inline std::uint64_t thread_count(const Geometry& geometry) {
  std::uint64_t threads = 1;
  for (const auto& sides : {geometry.grid, geometry.block})
    threads *= std::uint64_t{sides[0]} * sides[1] * sides[2];
  return threads;
}

// Stands for the range of a launch that a graph captured.
inline constexpr RangeId captured = ~RangeId{0};

// A kernel's launches of one size class, outside library calls.
struct SizeClass {
  std::map<std::size_t, SizeSample> by_pass;
  double seconds = 0;
  bool bytes_were_asked = false;  // of one of its launches
};

struct Shape {
  Kernel* kernel = nullptr;
  std::optional<Geometry> geometry;
  double most_tracing_overhead = 0;    // seconds a launch
  std::vector<std::uint32_t> ignored;  // sorted indexes of the argument words that do not change the work
  bool learning = true;
  std::unordered_map<std::uint64_t, LaunchGroup*> launch_groups;  // by the hash of the other words
  LaunchGroup* overflow = nullptr;
  SizeClass* size_class = nullptr;
  // Of launches that were folded by their size. They are integers, since the program may trap inexact
  // results.
  std::uint64_t overflow_launches = 0;
  std::uint64_t overflow_threads = 0;
  std::optional<GridFill> grid_fill;  // of those, and of a class of calls
  // Of launches in a library call. Without a geometry it stands for a class of calls.
  std::shared_ptr<const Call> call;
  std::map<RangeId, CallCredit> credits;
  std::uint64_t launches_before_counting = 0;  // of one launch group

  // In a launch, or 0 if they are not known.
  [[nodiscard]] double threads() const;
  // It stands for the geometries whose threads are within an eighth of each other.
  [[nodiscard]] bool stands_for_a_size() const { return !geometry && size_class != nullptr; }
};

struct Kernel {
  std::string symbol;
  CodeTraits code;
  std::optional<SkipReason> never_counted;
  KernelProbing probing;
  bool is_graph = false;  // stands for a whole graph
  bool is_named_as_helper = false;
  std::size_t shapes = 0;  // that have a geometry
  Shape overflow;
  std::map<int, SizeClass> size_classes;
  std::size_t launch_groups = 0;
};

// The passes that a launch group lacks.
struct Needs {
  PassSet for_flops = 0;
  PassSet for_bytes = 0;
  PassSet to_confirm = 0;  // worth reading again, but not worth a change of config
  PassSet to_compare = 0;  // would show whether the work differs in another range
  bool for_range = false;  // `for_flops` is only that
  bool varies = false;     // its counts have differed
  bool recount = false;
  std::uint64_t drawn_launch = 0;  // the instruction pass is needed from this one on; 0 for none
  bool is_extra = false;           // probes or a call give its FLOPs, so less is spent on it
  bool for_size_class = false;     // `for_bytes` is for all of that
  bool urgent = true;              // FLOPs are missing, and no like launch can stand in

  [[nodiscard]] PassSet required() const { return for_flops | for_bytes; }
};

// What the sampler remembers about a launch group.
struct Schedule {
  std::uint64_t launches = 0;     // submitted, whether or not they have finished
  std::uint64_t last_launch = 0;  // numbered among all the context's launches; 0 if it is not known
  std::uint64_t longest_gap = 0;
  std::uint64_t deferred_until = 0;  // a value of `launches`
  int passed_over = 0;
  int timed_refusals = 0;  // see is_kept_for_timers
  double first_timed_refusal = 0;
  bool listed = false;
};

// The buckets of the latest traced launches, which untraced ones take in turn.
class RecentBuckets {
 public:
  void add(std::size_t bucket) {
    buckets_.at(added_++ % buckets_.size()) = static_cast<std::uint8_t>(bucket);
  }
  [[nodiscard]] bool empty() const { return added_ == 0; }
  // The very first launch is often slow, and stands for no other if it need not.
  std::size_t next() {
    const std::size_t first = added_ > 1 && added_ <= buckets_.size() ? 1 : 0;
    const std::size_t choices = std::clamp<std::uint64_t>(added_ - first, 1, buckets_.size());
    return buckets_.at(first + (taken_++ % choices));
  }

 private:
  std::array<std::uint8_t, 16> buckets_{};
  std::uint64_t added_ = 0;
  std::uint64_t taken_ = 0;
};

struct LaunchGroup {
  Shape* shape = nullptr;
  Words arguments;
  std::uint64_t key = 0;     // see LaunchGroupRecord
  bool is_overflow = false;  // stands for all the arguments, or all the geometries, beyond the cap
  LaunchGroup* merged_into = nullptr;
  LaunchGroup* twin = nullptr;  // for a graph's nodes: the ordinary launches of the same work
  std::vector<DurationBucket> buckets;
  std::size_t current = 0;  // the bucket of the latest timed launch
  std::uint64_t stay = 0;   // traced launches in a row in that bucket
  std::optional<double> last_seconds;
  Needs needs;
  RecentBuckets recent;
  Stats untraced_batch;                 // the durations given since the last digest
  std::optional<double> untraced_mean;  // of the batch before
  std::uint8_t traces_asked = 0;        // of unprobed launches, up to a few
  bool has_been_long = false;           // see longest_brief_kernel
  bool needs_stale = false;
  Schedule schedule;
  GroupProbing probing;
  std::unique_ptr<NodeSums> node_sums;  // only of a launch group that stands for probed nodes
  std::unique_ptr<RandomSample> random_sample;
  SkipReason skip_reason = SkipReason::too_rare;
  std::map<RangeId, StackTallies> stacks;  // `captured` too

  // A part is a handle on the launch group's launches in one NVTX range: what is filed under it goes to the
  // launch group, and to that range's slice of the bucket. It keeps its own `current`, `recent`,
  // `last_seconds` and `schedule.launches`.
  std::map<RangeId, std::unique_ptr<LaunchGroup>> parts;
  LaunchGroup* latest_part = nullptr;  // of the latest launch
  RangeId range = no_range;            // of a part
  PassSet in_doubt = 0;                // of a part: the passes in which it may be compared with the others

  [[nodiscard]] Kernel& kernel() const { return *shape->kernel; }

  // The launch group that now stands for this one.
  LaunchGroup& successor();

  LaunchGroup& part(RangeId of);
  // The latest launch is the first in a range where the work may differ.
  [[nodiscard]] bool opens_doubtful_range() const;
  // Adds `to_compare` to the needs if the latest launch is in such a range, and takes it out if not.
  void review_range();
  // Adds the instruction pass to the needs if the launch that was drawn has come.
  void review_draw();

  // Of a part too. For a launch that took the fast path, with its threads if the shape stands for a size.
  void add_repeat(bool is_traced, std::uint64_t threads);

  void add_time(double start, double seconds, RangeId in);
  // Without counts if they are not this launch's own, or could not be read.
  void add_probed(double start, double seconds, const std::optional<Counts>& counts, RangeId in);
  // For a launch that was not traced, and takes its neighbours' duration.
  DurationBucket& add_untraced(RangeId in = no_range, bool lost = false);
  // For a launch between two traced stretches. Nothing if no like launch has been timed yet.
  std::optional<double> add_between_stretches(double start, RangeId in);
  // For a graph's node that repeats a traced launch of that duration.
  double add_repeat_of(double start, double seconds, RangeId in);
  // Of a part too. A batch is as unsure as its mean differs from the one before.
  void end_untraced_batch();
  void add_lost() { successor().add_untraced(range, true); }
  // Returns the duration that the launch is taken to have.
  double add_sample(double start, Sample sample, RangeId in);
  // Of a part too. See StackTallies.
  void add_stack(const StackSample& sample, std::optional<double> seconds = {});
  // Moves all its launches to `earlier_launches`.
  void begin_again();
  // Takes over the launches of a launch group that turned out to be the same work.
  void absorb(LaunchGroup& other);

  [[nodiscard]] SumsByPass pooled() const;
  [[nodiscard]] ProbeSums pooled_probes() const;
  [[nodiscard]] double total_seconds() const;
  // Over all its buckets.
  [[nodiscard]] std::uint64_t visits() const;
  [[nodiscard]] std::uint64_t traced_launches() const;
  [[nodiscard]] bool is_erratic() const;
  // Only the counters tell its work, and no duration would show a change in it.
  [[nodiscard]] bool is_sampled_at_random() const;

 private:
  std::size_t bucket_for(double seconds, bool probed = false);
  static double add_untraced_to(DurationBucket& bucket, double start, RangeId in);
  [[nodiscard]] bool follows_replay(double seconds) const;
  // Whichever of the launch group and its part knows how long a launch in that range takes.
  [[nodiscard]] const LaunchGroup& neighbours(RangeId in) const;
  void note_duration(RangeId in, std::size_t bucket, double seconds);
};

}  // namespace flopstat
