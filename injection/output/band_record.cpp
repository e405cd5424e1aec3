#include "output/band_record.hpp"

#include <algorithm>

#include "common/likeness.hpp"

namespace flopstat {
namespace {

std::optional<Reading> plain_reading(const Tallies& tallies, std::size_t pass, Group group) {
  const auto found = tallies.find(pass);
  if (found == tallies.end()) return std::nullopt;
  const Tally& tally = found->second;
  return Reading{group == Group::memory ? tally.l2_bytes : tally.operations, tally.seconds,
                 only(tally.counts, group)};
}

// Tensor types are read in several passes. The launches of the main one make the reading; the others add
// their means, taken from the whole kind where this band has none.
std::optional<Reading> tensor_reading(const Tallies& band, const Tallies& kind, const Chip& chip) {
  if (missing_tensor_passes(chip, kind) != 0) return std::nullopt;
  const std::size_t main = std::max(main_pass(kind), memory_pass);
  std::optional<Reading> reading = plain_reading(band, main, Group::tensor);
  if (!reading) return std::nullopt;
  const double launches = reading->amounts.size();
  for (const auto& [pass, pooled] : kind) {
    if (pass == instruction_pass || pass == main) continue;
    const Tally& tally = band.contains(pass) ? band.at(pass) : pooled;
    const Counts each =
        steady(kind.at(main).operations)
            ? only(tally.counts, Group::tensor) / tally.launches()
            : only(tally.counts, Group::tensor) * (reading->seconds / launches / tally.seconds);
    const double added = amount(each, Group::tensor);
    reading->counts += each * launches;
    reading->amounts.sum += added * launches;
    reading->amounts.min += added;
    reading->amounts.max += added;
  }
  return reading;
}

void add_probes(const Kind& kind, const Measured& slice, WorkRecord& work) {
  const KernelProbing& kernel = kind.kernel().probing;
  if (kernel.is_disproved || slice.launches == 0) return;
  if (kernel.state == KernelProbing::State::no_arithmetic) {
    work.probes = Reading{{.count = slice.launches}, slice.traced.sum, {}};
  } else if (slice.probes.amounts.count > 0) {
    work.probes =
        Reading{slice.probes.amounts, slice.traced.mean() * slice.probes.amounts.size(), slice.probes.counts};
  } else if (kind.node_sums && kind.node_sums->counted > 0) {
    // Launches since the latest read take the mean of those before.
    const NodeSums& sums = *kind.node_sums;
    constexpr double largest_useful_lead = 0.5;
    if (sums.lead > largest_useful_lead || std::ranges::any_of(sums.kernels, &KernelProbing::is_disproved))
      return;
    const auto launches = static_cast<double>(slice.launches);
    const double seconds = slice.traced.mean() * launches;
    const double share = kind.total_seconds() > 0 ? seconds / kind.total_seconds()
                                                  : launches / static_cast<double>(sums.launches);
    const Counts counts =
        sums.counts * (share * static_cast<double>(sums.launches) / static_cast<double>(sums.counted));
    const double all = amount(counts, Group::vector) + amount(counts, Group::tensor);
    work.probes = Reading{{slice.launches, all, 0, all / launches, all / launches}, seconds, counts};
    work.probes_shared = true;
    const double unread_share = 1 - (static_cast<double>(sums.counted) / static_cast<double>(sums.launches));
    if (sums.lead + unread_share > 0) work.probes->margin = sums.lead + unread_share;
  }
}

}  // namespace

WorkRecord describe(const Kind& kind, const Band& band, const Measured& slice, const Tallies& pooled,
                    std::optional<double> overhead, const Chip* chip) {
  const bool traced = band.traced.count > 0;
  WorkRecord work;
  work.geometry = kind.shape->geometry;
  if (!work.geometry && kind.shape->threads() > 0) work.mean_threads = kind.shape->threads();
  work.folded = kind.folded;
  work.launches = slice.launches;
  work.lost = slice.lost;
  work.untraced = slice.untraced;
  work.untraced_variance = slice.untraced_variance;
  work.time = traced ? slice.traced : slice.from_counters;
  work.visits = slice.visits;
  work.time_from_counters = !traced && band.from_counters.count > 0;
  if (overhead) {
    work.remove_overhead(*overhead);
  } else if (traced) {
    work.overhead_possible = std::min(kind.shape->most_tracing_overhead, band.traced.min);
  }
  work.obstacle = kind.kernel().never_counted.value_or(kind.obstacle);
  work.time_from_probes = band.probed && traced;
  add_probes(kind, slice, work);
  if (chip == nullptr) return work;
  const double seconds_each = band.time().mean() - overhead.value_or(0);
  work.readings[Group::vector] = plain_reading(slice.tallies, instruction_pass, Group::vector);
  if (auto& patched = work.readings[Group::vector]; patched && traced) {
    patched->seconds *= seconds_each / band.traced.mean();  // they took their neighbours' traced time
  }
  work.readings[Group::memory] = plain_reading(slice.tallies, memory_pass, Group::memory);
  if (kind.kernel().code.uses_tensor) {
    work.readings[Group::tensor] = tensor_reading(slice.tallies, pooled, *chip);
  } else {
    // Code without a tensor instruction runs none, in any launch.
    const double seconds = seconds_each * static_cast<double>(slice.launches);
    work.readings[Group::tensor] = Reading{{.count = slice.launches}, seconds, {}};
  }
  return work;
}

}  // namespace flopstat
