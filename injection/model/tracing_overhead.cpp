#include "model/tracing_overhead.hpp"

#include <algorithm>
#include <cmath>

#include "common/likeness.hpp"

namespace flopstat {

double most_tracing_overhead(const Geometry& geometry, double resident_threads) {
  constexpr double per_wave_of_blocks = 2e-7;  // up to 1.1e-7 was measured on an H100
  constexpr double smallest_block = 64;        // a multiprocessor holds no more blocks if they are smaller
  const auto volume = [](const std::array<std::uint32_t, 3>& size) {
    return 1.0 * size[0] * size[1] * size[2];
  };
  if (resident_threads <= 0) return 0;
  const double waves =
      volume(geometry.grid) * std::max(volume(geometry.block), smallest_block) / resident_threads;
  return per_wave_of_blocks * std::floor(waves);
}

std::optional<double> tracing_overhead(const LaunchGroup& launch_group, const DurationBucket& bucket) {
  if (bucket.traced.count == 0) return std::nullopt;
  const DurationBucket* witness = nullptr;
  const auto distance = [&](const DurationBucket& other) {
    return std::abs(other.traced.mean() - bucket.traced.mean());
  };
  const auto consider = [&](const LaunchGroup& sibling) {
    for (const DurationBucket& other : sibling.buckets) {
      if (other.traced.count == 0 || other.from_counters.count == 0) continue;
      if (&sibling != &launch_group && !similar_duration(other.traced.mean(), bucket.traced.mean())) continue;
      if (witness == nullptr || distance(other) < distance(*witness)) witness = &other;
    }
  };
  consider(launch_group);
  for (const auto& [key, sibling] : launch_group.shape->launch_groups) consider(*sibling);
  if (witness == nullptr) return std::nullopt;
  const double most = std::min(launch_group.shape->most_tracing_overhead, bucket.traced.min / 2);
  return std::clamp(witness->traced.mean() - witness->from_counters.mean(), 0.0, most);
}

}  // namespace flopstat
