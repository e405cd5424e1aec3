#include "common/profile.hpp"

#include <algorithm>

namespace flopstat {

std::string_view name(SkipReason skip_reason) {
  constexpr EnumArray<SkipReason, std::string_view> names{
      {"too_rare",     "counting_off",     "no_counters",   "budget",       "communication",
       "waits",        "launches_kernels", "timed",         "too_long",     "gpu_busy",
       "graph",        "graph_changed",    "legacy_launch", "impossible",   "unmatched",
       "unrepeatable", "not_unrolled",     "replay_off",    "repeating",    "prints",
       "many_streams", "host_memory",      "shared_memory", "large_memory", "no_checkpoint"}};
  return names[skip_reason];
}

std::string_view name(HalfCode half) {
  constexpr EnumArray<HalfCode, std::string_view> names{{"mixed", "no_arithmetic", "only_arithmetic"}};
  return names[half];
}

std::string_view name(Route route) {
  constexpr EnumArray<Route, std::string_view> names{{"to_device", "to_host", "within_device", "to_peer"}};
  return names[route];
}

std::string_view name(Activity pipe) {
  constexpr EnumArray<Activity, std::string_view> names{
      {"fp64", "fp32", "fp16", "tensor", "tensor_fp64", "tensor_int"}};
  return names[pipe];
}

void PipeActivity::add(const PipeActivity& other, double factor) {
  seconds += factor * other.seconds;
  cycles += factor * other.cycles;
  for (const Activity pipe : all_of<Activity>) active_cycles[pipe] += factor * other.active_cycles[pipe];
  dram_seconds += factor * other.dram_seconds;
}

std::string_view name(Throttle throttle) {
  constexpr EnumArray<Throttle, std::string_view> names{{"power", "thermal", "hardware", "settings"}};
  return names[throttle];
}

void Reading::merge(const Reading& other) {
  amounts.merge(other.amounts);
  seconds += other.seconds;
  counts += other.counts;
  margin = std::max(margin, other.margin);
}

GridFill GridFill::of(const Geometry& geometry) {
  constexpr std::uint64_t warp = 32;
  static constexpr std::uint64_t beyond_any_gpu = 1U << 12U;
  const auto volume = [](const std::array<std::uint32_t, 3>& sides) {
    return std::min(std::min(std::uint64_t{sides[0]} * sides[1], beyond_any_gpu) * sides[2], beyond_any_gpu);
  };
  const std::uint64_t warps =
      std::min<std::uint64_t>((volume(geometry.block) + warp - 1) / warp, a_multiprocessor);
  const auto schedulers = static_cast<std::uint32_t>(std::min(volume(geometry.grid) * warps, beyond_any_gpu));
  return {schedulers, schedulers};
}

void GridFill::merge(const GridFill& other) {
  least = std::min(least, other.least);
  most = std::max(most, other.most);
}

void WorkRecord::remove_overhead(double seconds) {
  overhead_removed = seconds;
  overhead_possible = 0;
  if (time.count == 0) return;
  time.sum -= seconds * time.size();
  time.min -= seconds;
  time.max -= seconds;
}

}  // namespace flopstat
