#include "model/band.hpp"

namespace flopstat {

void Measured::add(const Measured& other) {
  launches += other.launches;
  lost += other.lost;
  untraced += other.untraced;
  untraced_variance += other.untraced_variance;
  visits += other.visits;
  traced.merge(other.traced);
  from_counters.merge(other.from_counters);
  merge(tallies, other.tallies);
  probes.merge(other.probes);
}

void Band::merge(const Band& other) {
  if (other.slices.empty()) update(no_range, [&](Measured& sum) { sum.add(other); });
  for (const auto& entry : other.slices) update(entry.first, [&](Measured& sum) { sum.add(entry.second); });
  timeline.merge(other.timeline);
}

Measured& Band::slice(RangeId range) {
  if (slices.empty() && launches > 0) slices[no_range].add(*this);
  return slices[range];
}

}  // namespace flopstat
