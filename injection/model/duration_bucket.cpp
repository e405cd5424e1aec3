#include "model/duration_bucket.hpp"

namespace flopstat {

void Measured::add(const Measured& other) {
  launches += other.launches;
  lost += other.lost;
  untraced += other.untraced;
  untraced_variance += other.untraced_variance;
  visits += other.visits;
  traced.merge(other.traced);
  from_counters.merge(other.from_counters);
  merge(sums_by_pass, other.sums_by_pass);
  probes.merge(other.probes);
}

void DurationBucket::merge(const DurationBucket& other) {
  if (other.slices.empty()) update(no_range, [&](Measured& sum) { sum.add(other); });
  for (const auto& entry : other.slices) update(entry.first, [&](Measured& sum) { sum.add(entry.second); });
  timeline.merge(other.timeline);
}

Measured& DurationBucket::slice(RangeId range) {
  if (slices.empty() && launches > 0) slices[no_range].add(*this);
  return slices[range];
}

}  // namespace flopstat
