#include "output/ledger_export.hpp"

#include <unordered_map>

#include "common/series.hpp"
#include "common/symbols.hpp"
#include "model/tracing_overhead.hpp"
#include "output/band_record.hpp"

namespace flopstat {
namespace {

HalfCode half_code(const CodeTraits& code) {
  if (!code.half_arithmetic) return HalfCode::no_arithmetic;
  return code.half_moves ? HalfCode::mixed : HalfCode::only_arithmetic;
}

std::string why_not_probed(const KernelProbing& probing) {
  const bool still_waits = probing.state == KernelProbing::State::wanted;
  return still_waits ? "never met an idle GPU, which loading its copy needs" : probing.refusal;
}

std::optional<double> overhead_of(const Kind& kind, const Band& band) {
  return band.traced.count > 0 && !band.probed ? tracing_overhead(kind, band) : std::nullopt;
}

// "fp32 as tf32", where a call allows them to be rounded.
std::string operands_of(const Call& call) {
  std::string type(call.type);
  if ((type != "fp32" && type != "complex64") || group_of(call.precision) != Group::tensor) return type;
  const std::string_view precision = name(call.precision);
  return type + " as " + std::string(precision.substr(precision.find('_') + 1));
}

// A graph's node does what its captured launch was asked to, in whichever range it is launched.
std::optional<CallRecord> call_of(const Kind& kind, RangeId range) {
  const Shape& shape = *kind.shape;
  const auto found = shape.credits.find(kind.twin != nullptr ? captured : range);
  if (found == shape.credits.end() || found->second.has_gaps) return std::nullopt;
  const Call& call = *shape.call;
  const CallCredit& credit = found->second;
  const auto launches = static_cast<double>(credit.launches);
  CallRecord record{{std::string(call.routine), operands_of(call), {}},
                    call.precision_in(kind.kernel().code.uses_tensor),
                    credit.flop / launches,
                    credit.read_bytes / launches,
                    credit.written_bytes / launches,
                    credit.shared || !shape.geometry};
  for (const auto& [label, value] : call.sizes) {
    if (!label.empty()) record.shape.sizes.emplace_back(label, value);
  }
  return record;
}

std::vector<double> bins_of(const Kind& kind, double run_seconds) {
  Timeline timeline;
  for (const Band& band : kind.bands) timeline.merge(band.timeline);
  return timeline.bins(run_seconds);
}

class Exporter {
 public:
  Exporter(const Ledger& ledger, const RangeBook& ranges, Profile& profile, Series& series)
      : chip_(ledger.chip()),
        joinable_(ledger.joinable()),
        ranges_(ranges),
        profile_(profile),
        series_(series) {}

  void add_launches(const Kind& kind) {
    const std::span<WorkRecord> records = add_records(kind);
    if (records.empty()) return;
    places_[&kind] = {records.front().kind, records.size()};
    add_to_series(series_, bins_of(kind, profile_.process.seconds), records, half_code(kind.kernel().code));
  }

  // After the launches, since its nodes refer to them.
  void add_graph(const Graph& graph) {
    const std::size_t id = profile_.work.size();
    for (const auto& [key, member] : graph.members) add_nodes(member.kind, id);
    const Tallies pooled = graph.replays.pooled();
    if (pooled.empty() || graph.has_unknown_nodes) return;
    for (const Band& band : graph.replays.bands) {
      WorkRecord& replays = profile_.graphs.emplace_back(
          describe(graph.replays, band, band, pooled, overhead_of(graph.replays, band), chip_));
      replays.kind = id;
      if (graph.moves_memory) replays.readings[Group::memory].reset();
    }
  }

 private:
  // Of a kind's records in the profile.
  struct Place {
    std::size_t first = 0;
    std::size_t size = 0;
  };

  std::span<WorkRecord> add_records(const Kind& kind) {
    if (kind.bands.empty()) return {};
    const Kernel& kernel = kind.kernel();
    const auto [entry, added] = kernel_ids_.try_emplace(&kernel, profile_.kernels.size());
    if (added)
      profile_.kernels.push_back({kernel.symbol, half_code(kernel.code), why_not_probed(kernel.probing)});
    const Tallies pooled = kind.pooled();
    const std::size_t first = profile_.work.size();
    for (const Band& band : kind.bands) add_band(kind, band, pooled);
    const std::span<WorkRecord> records = std::span(profile_.work).subspan(first);
    for (WorkRecord& work : records) {
      work.device = profile_.devices.size();
      work.kernel = entry->second;
      work.kind = first;
    }
    if (joinable_) {
      profile_.kinds.push_back({first, (kind.twin != nullptr ? *kind.twin : kind).key,
                                pooled.empty() ? std::nullopt : std::optional(pooled.begin()->second),
                                bins_of(kind, profile_.process.seconds), tallies_by_range(kind)});
    }
    return records;
  }

  void add_band(const Kind& kind, const Band& band, const Tallies& pooled) {
    const std::optional<double> overhead = overhead_of(kind, band);
    const std::size_t first = profile_.work.size();
    if (band.slices.empty())
      profile_.work.emplace_back(describe(kind, band, band, pooled, overhead, chip_)).call =
          call_of(kind, no_range);
    for (const auto& [range, slice] : band.slices) {
      WorkRecord& work = profile_.work.emplace_back(describe(kind, band, slice, pooled, overhead, chip_));
      work.range = ranges_.path(range);
      work.call = call_of(kind, range);
      if (band.slices.size() > 1) work.band = first;
    }
  }

  // A counting run reads one pass.
  [[nodiscard]] std::map<std::string, Tally> tallies_by_range(const Kind& kind) const {
    std::map<std::string, Tally> tallies;
    for (const Band& band : kind.bands) {
      for (const auto& [range, slice] : band.slices) {
        if (range != no_range && !slice.tallies.empty())
          tallies[ranges_.path(range)].merge(slice.tallies.begin()->second);
      }
    }
    return tallies;
  }

  void add_nodes(const Kind& kind, std::size_t graph) {
    const Kind& twin = kind.twin->successor();
    GraphPlace place{graph, std::nullopt};
    const Place twins = twin.bands.empty() || twin.folded ? Place{} : places_.at(&twin);
    if (twins.size > 0) place.twin = twins.first;
    const std::span<WorkRecord> records = add_records(kind);
    for (WorkRecord& work : records) work.node = place;
    const auto twin_records = std::span(profile_.work).subspan(twins.first, twins.size);
    add_to_series(series_, bins_of(kind, profile_.process.seconds),
                  kind.pooled().empty() && !twin_records.empty() ? twin_records : records,
                  half_code(kind.kernel().code));
  }

  const Chip* chip_;
  bool joinable_;
  const RangeBook& ranges_;
  Profile& profile_;
  Series& series_;
  std::unordered_map<const Kernel*, std::size_t> kernel_ids_;
  std::unordered_map<const Kind*, Place> places_;
};

}  // namespace

void export_ledger(const Ledger& ledger, DeviceRecord device, Profile& profile, const RangeBook& ranges) {
  const double run_seconds = profile.process.seconds;
  device.series.bin_seconds = Timeline::width_for(run_seconds);
  device.series.busy = ledger.busy().bins(run_seconds);
  device.series.paused = ledger.paused().bins(run_seconds);

  Exporter exporter(ledger, ranges, profile, device.series);
  for (const Kind& kind : ledger.kinds()) exporter.add_launches(kind);
  for (const Graph& graph : ledger.graphs().all()) exporter.add_graph(graph);
  for (const Kernel& kernel : ledger.kernels()) {
    if (kernel.probing.is_disproved) {
      profile.notes.push_back("Probes were dropped for " + without_parameters(demangle(kernel.symbol)) +
                              ". It " + kernel.probing.refusal + ".");
    }
  }
  profile.devices.push_back(std::move(device));
}

}  // namespace flopstat
