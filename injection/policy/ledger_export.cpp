#include "policy/ledger_export.hpp"

#include <algorithm>
#include <unordered_map>

#include "flopstat/likeness.hpp"
#include "flopstat/series.hpp"
#include "policy/tracing_overhead.hpp"

namespace flopstat {
namespace {

HalfCode half_code(const CodeTraits& code) {
  if (!code.half_arithmetic) return HalfCode::no_arithmetic;
  return code.half_moves ? HalfCode::mixed : HalfCode::only_arithmetic;
}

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

void remove_tracing_overhead(WorkRecord& work, const Kind& kind, const Band& band) {
  if (band.traced.count == 0) return;
  if (const std::optional<double> overhead = tracing_overhead(kind, band)) {
    work.remove_overhead(*overhead);
  } else {
    work.overhead_possible = std::min(kind.shape->most_tracing_overhead, work.time.min);
  }
}

WorkRecord describe(const Kind& kind, const Band& band, const Tallies& pooled, const Chip* chip) {
  WorkRecord work;
  work.geometry = kind.shape->geometry;
  work.folded = kind.folded;
  work.launches = band.launches;
  work.lost = band.lost;
  work.time = band.time();
  work.visits = band.visits;
  work.time_from_counters = band.traced.count == 0 && band.from_counters.count > 0;
  remove_tracing_overhead(work, kind, band);
  work.obstacle = kind.kernel().never_counted.value_or(kind.obstacle);
  if (chip == nullptr) return work;
  work.readings[Group::vector] = plain_reading(band.tallies, instruction_pass, Group::vector);
  if (auto& patched = work.readings[Group::vector]; patched && band.traced.count > 0) {
    patched->seconds *= work.time.mean() / band.traced.mean();  // they took their neighbours' traced time
  }
  work.readings[Group::memory] = plain_reading(band.tallies, memory_pass, Group::memory);
  if (kind.kernel().code.uses_tensor) {
    work.readings[Group::tensor] = tensor_reading(band.tallies, pooled, *chip);
  } else {
    // Code without a tensor instruction runs none, in any launch.
    const double seconds = work.time.mean() * static_cast<double>(band.launches);
    work.readings[Group::tensor] = Reading{{.count = band.launches}, seconds, {}};
  }
  return work;
}

std::vector<double> bins_of(const Kind& kind, double run_seconds) {
  Timeline timeline;
  for (const Band& band : kind.bands) timeline.merge(band.timeline);
  return timeline.bins(run_seconds);
}

class Exporter {
 public:
  Exporter(const Ledger& ledger, Profile& profile, Series& series)
      : chip_(ledger.chip()), joinable_(ledger.joinable()), profile_(profile), series_(series) {}

  void add_launches(const Kind& kind) {
    const std::span<WorkRecord> records = add_records(kind);
    if (records.empty()) return;
    kind_ids_[&kind] = records.front().kind;
    add_to_series(series_, bins_of(kind, profile_.process.seconds), records, half_code(kind.kernel().code));
  }

  // After the launches, since its nodes refer to them.
  void add_graph(const Graph& graph) {
    const std::size_t id = profile_.work.size();
    for (const auto& [key, member] : graph.members) add_nodes(member.kind, id);
    const Tallies pooled = graph.replays.pooled();
    if (pooled.empty() || graph.has_strangers) return;
    for (const Band& band : graph.replays.bands) {
      WorkRecord& replays = profile_.graphs.emplace_back(describe(graph.replays, band, pooled, chip_));
      replays.kind = id;
      if (graph.moves_memory) replays.readings[Group::memory].reset();
    }
  }

 private:
  std::span<WorkRecord> add_records(const Kind& kind) {
    if (kind.bands.empty()) return {};
    const Kernel& kernel = kind.kernel();
    const auto [entry, added] = kernel_ids_.try_emplace(&kernel, profile_.kernels.size());
    if (added) profile_.kernels.push_back({kernel.symbol, half_code(kernel.code)});
    const Tallies pooled = kind.pooled();
    const std::size_t first = profile_.work.size();
    for (const Band& band : kind.bands) {
      WorkRecord& work = profile_.work.emplace_back(describe(kind, band, pooled, chip_));
      work.device = profile_.devices.size();
      work.kernel = entry->second;
      work.kind = first;
    }
    if (joinable_) {
      profile_.kinds.push_back({first, (kind.twin != nullptr ? *kind.twin : kind).key,
                                kind.schedule.rehearsed,
                                pooled.empty() ? std::nullopt : std::optional(pooled.begin()->second),
                                bins_of(kind, profile_.process.seconds)});
    }
    return std::span(profile_.work).subspan(first);
  }

  void add_nodes(const Kind& kind, std::size_t graph) {
    const Kind& twin = kind.twin->successor();
    GraphPlace place{graph, std::nullopt};
    if (!twin.bands.empty() && !twin.folded) place.twin = kind_ids_.at(&twin);
    const std::span<WorkRecord> records = add_records(kind);
    for (WorkRecord& work : records) work.node = place;
    const auto twin_records =
        std::span(profile_.work).subspan(place.twin.value_or(0), place.twin ? twin.bands.size() : 0);
    add_to_series(series_, bins_of(kind, profile_.process.seconds),
                  kind.pooled().empty() ? twin_records : records, half_code(kind.kernel().code));
  }

  const Chip* chip_;
  bool joinable_;
  Profile& profile_;
  Series& series_;
  std::unordered_map<const Kernel*, std::size_t> kernel_ids_;
  std::unordered_map<const Kind*, std::size_t> kind_ids_;
};

}  // namespace

void export_ledger(const Ledger& ledger, DeviceRecord device, Profile& profile) {
  const double run_seconds = profile.process.seconds;
  device.series.bin_seconds = Timeline::width_for(run_seconds);
  device.series.busy = ledger.busy().bins(run_seconds);
  device.series.paused = ledger.paused().bins(run_seconds);

  Exporter exporter(ledger, profile, device.series);
  for (const Kind& kind : ledger.kinds()) exporter.add_launches(kind);
  for (const Graph& graph : ledger.graphs().all()) exporter.add_graph(graph);
  profile.devices.push_back(std::move(device));
}

}  // namespace flopstat
