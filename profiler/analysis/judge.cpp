#include "analysis/judge.hpp"

#include <cmath>

namespace flopstat {
namespace {

// Work that reaches this share of a roof is bound by it.
constexpr double near_a_roof = 0.6;

// An add or a multiply holds its pipe for as long as an FMA, which does twice the work.
Counts as_if_fused(Counts counts) {
  using enum Counter;
  for (const Counter single : {fadd, fmul, dadd, dmul, hadd, hmul, fadd2, fmul2}) counts[single] *= 2;
  return counts;
}

double seconds_at_compute_roof(const Figures& figures, const Roofs& roofs) {
  const Operations slots = operations(as_if_fused(figures.counts));
  double seconds = 0;
  for (const Precision precision : all_of<Precision>) {
    if (const std::optional<Roof>& limit = roofs[precision])
      seconds += (slots[precision] + figures.given[precision]) / limit->rate;
  }
  return seconds;
}

std::optional<double> seconds_to_move(double bytes, const Figures& figures,
                                      const std::optional<Roof>& limit) {
  if (!figures.known(Group::memory) || std::isnan(bytes) || !limit) return std::nullopt;
  return bytes / limit->rate;
}

// Each multiprocessor needs a block, and a warp for each of its four schedulers.
double share_of_gpu_filled(const Geometry& geometry, double multiprocessors) {
  constexpr double warp = 32;
  constexpr double schedulers = 4;
  const auto volume = [](const std::array<std::uint32_t, 3>& sides) {
    return 1.0 * sides[0] * sides[1] * sides[2];
  };
  const double warps_a_block = std::ceil(volume(geometry.block) / warp);
  return volume(geometry.grid) * std::min(warps_a_block / schedulers, 1.0) / multiprocessors;
}

}  // namespace

Judgement judge(const Figures& figures, const std::optional<Geometry>& geometry,
                const ReportedDevice& device) {
  if (!figures.timed() || figures.communication_seconds > 0) return {};
  const Counts& counts = figures.counts;
  const std::optional<double> dram =
      seconds_to_move(counts[Counter::dram_read] + counts[Counter::dram_write], figures, device.dram_roof);
  const std::optional<double> l2 = seconds_to_move(counts[Counter::l2_bytes], figures, device.l2_roof);
  const EnumArray<Limit, double> at_roof{
      {seconds_at_compute_roof(figures, device.roofs), dram.value_or(0), l2.value_or(0)}};
  const Limit nearest = std::ranges::max(all_of<Limit>, {}, [&](Limit each) { return at_roof[each]; });

  Bound bound = nearest == Limit::compute ? Bound::compute : Bound::memory;
  if (at_roof[nearest] < near_a_roof * figures.seconds) {
    // A roof that is unknown may be the one that binds.
    if (!figures.percent_of_peak() || !dram || !geometry || device.multiprocessors == 0) return {};
    const bool too_small = share_of_gpu_filled(*geometry, device.multiprocessors) < near_a_roof;
    bound = too_small ? Bound::parallelism : Bound::latency;
  }
  Judgement judgement;
  judgement.seconds[bound] = figures.seconds;
  judgement.seconds_to_win[bound] = std::max(figures.seconds - at_roof[nearest], 0.0);
  judgement.seconds_at_roof[nearest] = at_roof[nearest];
  return judgement;
}

}  // namespace flopstat
