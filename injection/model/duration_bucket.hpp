#pragma once

#include <cstdint>
#include <map>

#include "common/counter_sums.hpp"
#include "model/probing.hpp"
#include "model/range_book.hpp"
#include "model/timeline.hpp"

namespace flopstat {

// What was measured of some launches.
struct Measured {
  std::uint64_t launches = 0;
  std::uint64_t lost = 0;
  std::uint64_t untraced = 0;  // between two traced stretches
  double untraced_variance = 0;
  std::uint64_t visits = 0;  // traced launches that followed one in another bucket
  Stats traced;
  Stats from_counters;  // durations read by hardware passes, for work that was never traced
  SumsByPass sums_by_pass;
  ProbeSums probes;

  void add(const Measured& other);
};

// The launches of a launch group that took about the same time.
struct DurationBucket : Measured {
  std::map<RangeId, Measured> slices;  // they add up to the bucket; empty while no launch is in a range
  Timeline timeline;
  int recounts = 0;
  bool probed = false;  // its traced launches were

  [[nodiscard]] const Stats& time() const { return traced.count > 0 ? traced : from_counters; }
  void merge(const DurationBucket& other);

  // Applies `change` to the bucket and to the range's slice of it.
  template <class Change>
  void update(RangeId range, const Change& change) {
    if (range != no_range || !slices.empty()) change(slice(range));
    change(*this);
  }

 private:
  Measured& slice(RangeId range);
};

}  // namespace flopstat
