#include "output/stats_export.hpp"

#include <unordered_map>

#include "common/series.hpp"
#include "common/symbols.hpp"
#include "model/tracing_overhead.hpp"
#include "output/bucket_record.hpp"
#include "output/source_export.hpp"
#include "output/steps_export.hpp"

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

// "fp32 as tf32", where a call allows them to be rounded.
std::string operands_of(const Call& call) {
  std::string type(call.type);
  if ((type != "fp32" && type != "complex64") || group_of(call.precision) != Group::tensor) return type;
  const std::string_view precision = name(call.precision);
  return type + " as " + std::string(precision.substr(precision.find('_') + 1));
}

// A graph's node does what its captured launch was asked to, in whichever range it is launched.
std::optional<CallRecord> call_of(const LaunchGroup& launch_group, RangeId range) {
  const Shape& shape = *launch_group.shape;
  const auto found = shape.credits.find(launch_group.twin != nullptr ? captured : range);
  if (found == shape.credits.end() || found->second.has_gaps) return std::nullopt;
  const Call& call = *shape.call;
  const CallCredit& credit = found->second;
  const auto launches = static_cast<double>(credit.launches);
  CallRecord record{{std::string(call.routine), operands_of(call), {}},
                    call.precision_in(launch_group.kernel().code.uses_tensor),
                    credit.flop / launches,
                    credit.read_bytes / launches,
                    credit.written_bytes / launches,
                    credit.shared || !shape.geometry};
  for (const auto& [label, value] : call.sizes) {
    if (!label.empty()) record.shape.sizes.emplace_back(label, value);
  }
  return record;
}

std::vector<double> bins_of(const LaunchGroup& launch_group, double run_seconds) {
  Timeline timeline;
  for (const DurationBucket& bucket : launch_group.buckets) timeline.merge(bucket.timeline);
  return timeline.bins(run_seconds);
}

class Exporter {
 public:
  Exporter(const DeviceStats& stats, const RangeBook& ranges, const StepsExport& steps, Profile& profile,
           Series& series)
      : chip_(stats.chip()),
        joinable_(stats.joinable()),
        ranges_(ranges),
        steps_(steps),
        profile_(profile),
        series_(series) {}

  void add_launches(const LaunchGroup& launch_group) {
    const std::span<WorkRecord> records = add_records(launch_group);
    if (records.empty()) return;
    for (const auto& [range, tallies] : launch_group.stacks) {
      if (range != captured) attribute(records, range, tallies.shares());
    }
    places_[&launch_group] = {records.front().launch_group, records.size()};
    add_to_series(series_, bins_of(launch_group, profile_.process.seconds), records,
                  half_code(launch_group.kernel().code));
  }

  // After the launches, since its nodes refer to them.
  void add_graph(const Graph& graph) {
    const std::size_t id = profile_.work.size();
    for (const auto& [key, member] : graph.members)
      attribute_nodes(add_nodes(member.launch_group, id), graph, member);
    const SumsByPass pooled = graph.replays.pooled();
    if (pooled.empty() || graph.has_unknown_nodes) return;
    for (const DurationBucket& bucket : graph.replays.buckets) {
      WorkRecord& replays = profile_.graphs.emplace_back(
          describe(graph.replays, bucket, bucket, pooled, tracing_overhead(graph.replays, bucket), chip_));
      replays.launch_group = id;
      if (graph.moves_memory) replays.readings[Group::memory].reset();
    }
  }

  void add_sources() { sources_.describe(profile_); }

 private:
  // Of a launch group's records in the profile.
  struct Place {
    std::size_t first = 0;
    std::size_t size = 0;
  };

  std::span<WorkRecord> add_records(const LaunchGroup& launch_group) {
    if (launch_group.buckets.empty()) return {};
    const Kernel& kernel = launch_group.kernel();
    const auto [entry, added] = kernel_ids_.try_emplace(&kernel, profile_.kernels.size());
    if (added)
      profile_.kernels.push_back(
          {kernel.symbol, half_code(kernel.code), why_not_probed(kernel.probing), kernel.code.sums_in_fp16});
    sources_.add(launch_group, entry->second);
    const SumsByPass pooled = launch_group.pooled();
    const std::size_t first = profile_.work.size();
    for (const DurationBucket& bucket : launch_group.buckets) add_bucket(launch_group, bucket, pooled);
    const std::span<WorkRecord> records = std::span(profile_.work).subspan(first);
    for (WorkRecord& work : records) {
      work.device = profile_.devices.size();
      work.kernel = entry->second;
      work.launch_group = first;
    }
    if (joinable_) {
      profile_.launch_groups.push_back(
          {first, (launch_group.twin != nullptr ? *launch_group.twin : launch_group).key,
           pooled.empty() ? std::nullopt : std::optional(pooled.begin()->second),
           bins_of(launch_group, profile_.process.seconds), sums_by_pass_by_range(launch_group)});
    }
    return records;
  }

  void add_bucket(const LaunchGroup& launch_group, const DurationBucket& bucket, const SumsByPass& pooled) {
    const std::optional<double> overhead = tracing_overhead(launch_group, bucket);
    const std::size_t first = profile_.work.size();
    const auto add_slice = [&](RangeId range, const Measured& slice) {
      WorkRecord& work =
          profile_.work.emplace_back(describe(launch_group, bucket, slice, pooled, overhead, chip_));
      work.range = ranges_.path(range);
      work.is_earlier = range == earlier_launches;
      work.call = call_of(launch_group, range);
      work.in_steps = steps_.share_of(launch_group, range);
      if (bucket.slices.size() > 1) work.bucket = first;
    };
    if (bucket.slices.empty()) add_slice(no_range, bucket);
    for (const auto& [range, slice] : bucket.slices) add_slice(range, slice);
  }

  // A counting run reads one pass.
  [[nodiscard]] std::map<std::string, CounterSums> sums_by_pass_by_range(
      const LaunchGroup& launch_group) const {
    std::map<std::string, CounterSums> sums_by_pass;
    for (const DurationBucket& bucket : launch_group.buckets) {
      for (const auto& [range, slice] : bucket.slices) {
        if (range != no_range && !slice.sums_by_pass.empty())
          sums_by_pass[ranges_.path(range)].merge(slice.sums_by_pass.begin()->second);
      }
    }
    return sums_by_pass;
  }

  std::span<WorkRecord> add_nodes(const LaunchGroup& launch_group, std::size_t graph) {
    const LaunchGroup& twin = launch_group.twin->successor();
    GraphPlace place{graph, std::nullopt};
    const Place twins = !places_.contains(&twin) || twin.is_overflow ? Place{} : places_.at(&twin);
    if (twins.size > 0) place.twin = twins.first;
    const std::span<WorkRecord> records = add_records(launch_group);
    for (WorkRecord& work : records) work.node = place;
    const auto twin_records = std::span(profile_.work).subspan(twins.first, twins.size);
    add_to_series(series_, bins_of(launch_group, profile_.process.seconds),
                  launch_group.pooled().empty() && !twin_records.empty() ? twin_records : records,
                  half_code(launch_group.kernel().code));
    return records;
  }

  void attribute(std::span<const WorkRecord> records, RangeId range, std::vector<StackShare> shares) {
    if (records.empty() || shares.empty()) return;
    profile_.attributions.push_back({records.front().launch_group, ranges_.path(range), std::move(shares)});
  }

  // A node belongs to the launch that was captured, or if there was none, to its graph's launches.
  void attribute_nodes(std::span<const WorkRecord> records, const Graph& graph, const Graph::Member& member) {
    const auto& of_twin = member.launch_group.twin->successor().stacks;
    for (const auto& [range, of_replays] : graph.replays.stacks) {
      const auto captures = of_twin.find(captured);
      attribute(
          records, range,
          captures == of_twin.end() ? of_replays.shares() : captures->second.shares_of_nodes(member.nodes));
    }
  }

  const Chip* chip_;
  bool joinable_;
  const RangeBook& ranges_;
  const StepsExport& steps_;
  Profile& profile_;
  Series& series_;
  std::unordered_map<const Kernel*, std::size_t> kernel_ids_;
  std::unordered_map<const LaunchGroup*, Place> places_;
  SourceExport sources_;
};

}  // namespace

bool export_stats(const DeviceStats& stats, DeviceRecord device, Profile& profile, const RangeBook& ranges,
                  const GiveWay& give_way) {
  const double run_seconds = profile.process.seconds;
  device.series.bin_seconds = Timeline::width_for(run_seconds);
  device.series.busy = stats.busy().bins(run_seconds);
  device.series.paused = stats.paused().bins(run_seconds);

  const StepsExport steps(stats.steps(), profile.process, ranges);
  steps.describe(device);
  Exporter exporter(stats, ranges, steps, profile, device.series);
  // NOLINTNEXTLINE(modernize-loop-convert): launches add to them meanwhile
  for (std::size_t index = 0; index < stats.launch_groups().size(); ++index) {
    exporter.add_launches(stats.launch_groups()[index]);
    if (!give_way()) return false;
  }
  for (const Graph& graph : stats.graphs().all()) exporter.add_graph(graph);
  exporter.add_sources();
  for (const Kernel& kernel : stats.kernels()) {
    if (kernel.probing.is_disproved) {
      profile.notes.push_back("Probes were dropped for " + without_parameters(demangle(kernel.symbol)) +
                              ". It " + kernel.probing.refusal + ".");
    }
  }
  profile.devices.push_back(std::move(device));
  return true;
}

}  // namespace flopstat
