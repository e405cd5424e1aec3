// What probes have shown of a kernel and of a launch group, and which launches they are wanted for.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/counters.hpp"
#include "common/source_map.hpp"
#include "common/stats.hpp"
#include "model/random.hpp"

namespace flopstat {

struct LaunchGroup;

struct KernelProbing {
  enum class State : std::uint8_t {
    left_alone,
    wanted,  // its copy could not be loaded yet
    has_copy,
    no_arithmetic,
  };

  State state = State::left_alone;
  std::string refusal;          // why it is left alone, if that is worth telling; see sass::Refusal
  bool is_steered = false;      // by what it reads from memory, or may be
  bool lacks_integers = false;  // which were asked for, so the counters read them where they can
  bool has_varied = false;      // one of its launch groups has
  bool is_disproved = false;    // the counters gave another count
  std::uint32_t repeats = 0;    // launches that did the same as the one before in their launch group
  Stats per_thread;             // the operations of each probed launch
  bool is_proportional = false;
  bool counts_integers = false;             // and special-function instructions
  bool samples_sizes = false;               // its new geometries get no launch groups of their own
  std::shared_ptr<const SourceMap> source;  // null without a line table

  [[nodiscard]] bool gives_flops() const { return state != State::left_alone; }
  // Its work is in proportion to its threads, at every size so far. It does no floating-point arithmetic.
  [[nodiscard]] bool follows_threads() const { return state == State::no_arithmetic || is_proportional; }
};

// The sums over some probed launches.
struct ProbeSums {
  Stats amounts;  // the operations of each
  Counts counts;

  void merge(const ProbeSums& other) {
    amounts.merge(other.amounts);
    counts += other.counts;
  }
};

struct GroupProbing {
  std::uint64_t launches = 0;
  std::uint64_t submitted = 0;     // with probes
  std::uint64_t lost = 0;          // those of them that will give no result
  std::uint64_t agreeing = 0;      // the latest results in a row that agree
  std::uint64_t must_agree = 0;    // until so many do, every launch is probed
  std::uint32_t rechecks = 0;      // launches to probe at once, since its duration has moved
  std::optional<double> repeated;  // the first of those results
};

// A launch group's probed nodes in graphs add to one sum, in all their launches.
struct NodeSums {
  std::uint64_t launches = 0;
  std::uint64_t counted = 0;  // those that had ended when `counts` were read
  Counts counts;
  double lead = 0;  // the share of those that may be from launches with no record yet
  std::vector<const KernelProbing*> kernels;
};

struct ProbedLaunch;

// In one launch of a graph.
enum class NodeProbes : std::uint8_t {
  none,
  shared_sums,  // as in every launch
  own_sums,     // some have sums for this launch alone, which only their records can lead to
};

// Launches of graphs with probed nodes add to the sums before their records come.
class ProbedReplays {
 public:
  void add(std::uint32_t correlation);
  void recorded(std::uint32_t correlation);
  void all_recorded() { recorded(UINT32_MAX); }
  [[nodiscard]] double share_without_records() const;
  // For a node with sums of its own. No other node of its launch group is probed in that launch.
  void expect_node(std::uint32_t correlation, ProbedLaunch& launch);
  // Null if none is expected.
  ProbedLaunch* take_node(std::uint32_t correlation, const LaunchGroup& launch_group);

 private:
  std::deque<std::uint32_t> awaited_;
  std::uint64_t recorded_ = 0;
  std::map<std::pair<std::uint32_t, const LaunchGroup*>, ProbedLaunch*> nodes_;
};

// A launch between its call and the reading of its sums.
struct ProbedLaunch {
  enum class State : std::uint8_t {
    running,
    ended,
    failed,  // it never ran
    lost,    // it has been filed without a time, and may still run
  };

  LaunchGroup* launch_group = nullptr;
  State state = State::running;
  double start = 0;
  double seconds = 0;
};

// Chooses a launch group's first launch, every launch while its work may vary, and others at random. It does
// no floating-point arithmetic.
class ProbeChoice {
 public:
  // `filed_under` is from DeviceStats::launch_in. A program's own timing is spared all but the random ones.
  bool wants(LaunchGroup& filed_under, bool is_timed);

 private:
  Random random_;
};

// True unless the launch group's launches have shown, or its code suggests, that one speaks for the others.
bool needs_every_launch(const LaunchGroup& launch_group);
// The next launch is to be probed, or must give the undisturbed time. `filed_under` is as above.
bool awaits_a_launch(LaunchGroup& filed_under);
// Otherwise, one launch in so many is probed. The odds grow by at least a half with each launch.
inline constexpr std::uint16_t longest_odds = 256;
std::uint16_t probing_odds(const LaunchGroup& launch_group);
// Learns from a result whether the launch group's work repeats.
void note_probed(LaunchGroup& launch_group, double amount);
// Stops probing a kernel if the counters have read other counts for this launch group.
void check_against_counters(LaunchGroup& launch_group);

}  // namespace flopstat
