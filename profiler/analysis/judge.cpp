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

// The share of a measured peak by which real kernels beat it. They are then at the roof.
constexpr double scatter_of_a_peak = 0.05;

bool is_within_reach(double seconds_at_roof, double seconds) {
  return seconds_at_roof <= (1 + scatter_of_a_peak) * seconds;
}

// Turning the bus round costs time, so as many bytes as go both ways go at the rate of a copy.
double seconds_in_dram(double read, double written, const Roof& reading, const ReportedDevice& device) {
  const Roof writing = device.dram_write_roof.value_or(reading);
  const std::optional<Roof>& copying = device.dram_copy_roof;
  const double paired = copying && copying->measured ? std::min(read, written) : 0;
  return ((read - paired) / reading.rate) + ((written - paired) / writing.rate) +
         (paired > 0 && copying ? 2 * paired / copying->rate : 0);
}

// The least seconds for each level. Nothing where that is unknown, as when the work was faster.
struct MemoryRoofs {
  std::optional<double> dram;
  std::optional<double> l2;
  bool fed_by_cache = false;
  bool beat_l2 = false;
  bool far_from_dram = false;  // even if all of L2's traffic came from there

  [[nodiscard]] bool leave_it_open() const {
    return beat_l2 || !(dram || far_from_dram || (fed_by_cache && l2));
  }
};

// Without DRAM's counts, the least that a library call must move.
Counts bytes_moved(const Figures& figures, const std::optional<UsefulWork>& useful) {
  const bool known = useful && useful->flop > 0;
  const bool has_dram = !std::isnan(figures.counts[Counter::dram_read]);
  if (figures.known(Group::memory) && (has_dram || !known)) return figures.counts;
  Counts bytes;
  bytes[Counter::dram_read] = known ? useful->read_bytes : unread;
  bytes[Counter::dram_write] = known ? useful->written_bytes : unread;
  bytes[Counter::l2_bytes] = figures.known(Group::memory)
                                 ? figures.counts[Counter::l2_bytes]
                                 : bytes[Counter::dram_read] + bytes[Counter::dram_write];
  return bytes;
}

MemoryRoofs memory_roofs(const Figures& figures, const Counts& moved, const ReportedDevice& device) {
  MemoryRoofs roofs;
  const double read = moved[Counter::dram_read];
  const double written = moved[Counter::dram_write];
  if (device.dram_roof && !std::isnan(read + written)) {
    const double least = seconds_in_dram(read, written, *device.dram_roof, device);
    if (is_within_reach(least, figures.seconds)) {
      roofs.dram = std::min(least, figures.seconds);
    } else if (read + written <= device.dram_ceiling * figures.seconds) {
      roofs.dram = (read + written) / device.dram_ceiling;  // the peaks are too low
    } else {
      roofs.fed_by_cache = true;
    }
  } else if (device.dram_roof) {
    roofs.far_from_dram = moved[Counter::l2_bytes] < near_a_roof * device.dram_roof->rate * figures.seconds;
  }
  if (const double bytes = moved[Counter::l2_bytes]; device.l2_roof && !std::isnan(bytes)) {
    const double least = bytes / device.l2_roof->rate;
    roofs.beat_l2 = !is_within_reach(least, figures.seconds);
    if (!roofs.beat_l2) roofs.l2 = std::min(least, figures.seconds);
  }
  return roofs;
}

// Of work that is under every roof. Nothing if only some of its grids fill the GPU.
std::optional<Bound> bound_by_grid(const GridFill& fill, double multiprocessors) {
  const double enough = near_a_roof * GridFill::a_multiprocessor * multiprocessors;
  if (fill.most < enough) return Bound::parallelism;
  return fill.least >= enough && enough > 0 ? std::optional(Bound::latency) : std::nullopt;
}

}  // namespace

Judgement judge(const Figures& figures, const std::optional<GridFill>& fill, const ReportedDevice& device,
                const std::optional<UsefulWork>& useful) {
  if (!figures.timed() || figures.communication_seconds > 0) return {};
  const MemoryRoofs memory = memory_roofs(figures, bytes_moved(figures, useful), device);
  Judgement judgement{.cached_seconds =
                          memory.fed_by_cache && figures.known(Group::memory) ? figures.seconds : 0};
  const EnumArray<Limit, double> at_roof{
      {seconds_at_compute_roof(figures, device.roofs), memory.dram.value_or(0), memory.l2.value_or(0)}};
  const Limit nearest = std::ranges::max(all_of<Limit>, {}, [&](Limit each) { return at_roof[each]; });

  Bound bound = nearest == Limit::compute ? Bound::compute : Bound::memory;
  if (at_roof[nearest] < near_a_roof * figures.seconds) {
    // A roof that is unknown may be the one that binds.
    if (!figures.percent_of_peak() || memory.leave_it_open() || !fill) return judgement;
    const std::optional<Bound> by_grid = bound_by_grid(*fill, device.multiprocessors);
    if (!by_grid) return judgement;
    bound = *by_grid;
  }
  judgement.seconds[bound] = figures.seconds;
  judgement.seconds_to_win[bound] = std::max(figures.seconds - at_roof[nearest], 0.0);
  judgement.seconds_at_roof[nearest] = at_roof[nearest];
  return judgement;
}

}  // namespace flopstat
