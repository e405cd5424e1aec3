#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/verdict.hpp"
#include "common/estimate.hpp"

namespace flopstat {

// True if so much of the time is in calls that tell no vector FLOPs that the group's total is a lower bound.
inline bool leaves_out_vector_work(Group group, double seconds_without_vector, double seconds) {
  return group == Group::vector && seconds_without_vector > 0.01 * seconds;
}

// How a count of operations stands to the true one.
enum class CountBound : std::uint8_t { none, lower, upper };

// `work` is Figures, or the like.
template <class Work>
CountBound bound_on(const Work& work, Precision precision) {
  if (precision == Precision::fp16 && work.fp16_is_upper_bound) return CountBound::upper;
  return work.is_lower_bound(group_of(precision)) ? CountBound::lower : CountBound::none;
}

// The sums over some work: a kernel, one of its sizes, or the whole job.
struct Figures {
  std::uint64_t launches = 0;
  std::uint64_t lost = 0;
  std::uint64_t untraced = 0;   // between traced stretches
  double seconds_variance = 0;  // from those
  Stats time;                   // of the launches that were timed
  double seconds = 0;           // of all launches that have a time, their own or their neighbours'
  double counted_seconds = 0;   // with both vector and tensor FLOPs known
  double tensor_seconds = 0;    // with tensor FLOPs known
  double memory_seconds = 0;    // with bytes known
  double given_seconds = 0;     // with the user's own counts
  double communication_seconds = 0;
  double overhead_possible = 0;  // seconds that tracing may have added
  bool untimed = false;          // some work has no time at all

  Counts counts;                                                              // of the counted work
  Operations given;                                                           // by the user, for other work
  EnumArray<Group, Basis> basis{{Basis::exact, Basis::exact, Basis::exact}};  // the weakest among the work
  EnumArray<Group, double> error;
  double sharing_error = 0;  // see Estimate
  bool sampled = false;      // some of the counted FLOPs are
  bool fp16_is_upper_bound = false;
  std::map<SkipReason, double> uncounted_seconds;

  Operations useful;  // that library calls asked for
  Operations model;   // those, and what the other kernels executed
  std::uint64_t launches_in_calls = 0;
  std::uint64_t launches_from_calls = 0;  // whose useful FLOPs stand in `counts` for the executed ones
  double seconds_from_calls = 0;
  double seconds_without_vector = 0;  // of those, where the call tells nothing of softmax, scaling or sums
  std::uint64_t launches_from_probes = 0;
  double seconds_with_probes = 0;    // upper bounds, since nothing shows what the probes added
  std::set<std::string> not_probed;  // why, for uncounted work

  Operations seconds_at_peak;  // what the counted operations would take at their peak rates
  Operations best_rate;        // of any one launch
  EnumArray<Precision, bool> against_ceiling;
  bool peak_unknown = false;
  Judgement judgement;

  void merge(const Figures& other);
  // A share of it, such as one caller's.
  [[nodiscard]] Figures part(double of_seconds, double of_work) const;

  // Counted and given.
  [[nodiscard]] Operations done() const;
  [[nodiscard]] Basis flop_basis() const { return std::min(basis[Group::vector], basis[Group::tensor]); }
  [[nodiscard]] bool known(Group group) const { return basis[group] != Basis::uncounted; }
  [[nodiscard]] bool measured(Group group) const { return basis[group] > Basis::given; }
  [[nodiscard]] bool has_instructions() const;
  [[nodiscard]] bool executed_no_flops() const {
    return flop_basis() > Basis::given && launches_from_calls == 0 && precisions().empty();
  }
  // The count of special-function instructions is then right, or `unread`.
  [[nodiscard]] bool has_special() const {
    return measured(Group::memory) || (launches > 0 && launches_from_probes == launches);
  }
  [[nodiscard]] bool useful_is_known() const { return launches > 0 && launches_in_calls == launches; }
  // Where `done` is from: "counters", or "probes", "call" or "given" if any of it is. Nothing if none is
  // known.
  [[nodiscard]] std::optional<std::string_view> source() const;
  [[nodiscard]] bool timed() const { return !untimed && seconds > 0; }
  // Half the width of its 95% interval.
  [[nodiscard]] double seconds_error() const { return 2 * std::sqrt(seconds_variance); }
  [[nodiscard]] double counted_fraction() const;
  // The seconds for which that precision was counted or given.
  [[nodiscard]] double known_seconds(Precision precision) const;
  [[nodiscard]] bool mostly_known(Precision precision) const {
    return known_seconds(precision) >= 0.99 * seconds;
  }
  [[nodiscard]] bool is_lower_bound(Group group) const {
    return leaves_out_vector_work(group, seconds_without_vector, seconds);
  }
  [[nodiscard]] std::optional<double> relative_error() const;
  [[nodiscard]] std::optional<double> percent_of_peak() const;
  [[nodiscard]] bool uses_a_ceiling() const;
  [[nodiscard]] std::optional<Verdict> verdict() const { return verdict_on(judgement, seconds); }
  // The precisions with any operations, the one that would take longest at peak first.
  [[nodiscard]] std::vector<Precision> precisions() const;
  // Those of them that are known for all the work.
  [[nodiscard]] std::vector<Precision> known_precisions() const;
};

}  // namespace flopstat
