#include "output/bucket_record.hpp"

#include <algorithm>

#include "common/likeness.hpp"

namespace flopstat {
namespace {

std::optional<Reading> plain_reading(const SumsByPass& sums_by_pass, std::size_t pass, Group group) {
  const auto found = sums_by_pass.find(pass);
  if (found == sums_by_pass.end()) return std::nullopt;
  const CounterSums& counter_sums = found->second;
  return Reading{group == Group::memory ? counter_sums.l2_bytes : counter_sums.operations,
                 counter_sums.seconds, only(counter_sums.counts, group)};
}

// Tensor types are read in several passes. The launches of the main one make the reading; the others add
// their means, taken from the whole launch group where this bucket has none.
std::optional<Reading> tensor_reading(const SumsByPass& bucket, const SumsByPass& launch_group,
                                      bool takes_part) {
  const bool is_part = missing_tensor_passes(launch_group) != 0;
  if (is_part && (!takes_part || main_pass(launch_group) == instruction_pass)) return std::nullopt;
  const std::size_t main = std::max(main_pass(launch_group), memory_pass);
  std::optional<Reading> reading = plain_reading(bucket, main, Group::tensor);
  if (!reading) return std::nullopt;
  if (is_part) reading->margin = 1;
  const double launches = reading->amounts.size();
  for (const auto& [pass, pooled] : launch_group) {
    if (pass == instruction_pass || pass == main) continue;
    const CounterSums& counter_sums = bucket.contains(pass) ? bucket.at(pass) : pooled;
    const Counts each =
        steady(launch_group.at(main).operations)
            ? only(counter_sums.counts, Group::tensor) / counter_sums.launches()
            : only(counter_sums.counts, Group::tensor) * (reading->seconds / launches / counter_sums.seconds);
    const double added = amount(each, Group::tensor);
    reading->counts += each * launches;
    reading->amounts.sum += added * launches;
    reading->amounts.min += added;
    reading->amounts.max += added;
  }
  return reading;
}

// What has been found so far is most likely all, unless the activity says otherwise or a graph mixes kernels.
// Probes and calls give better.
bool takes_partial_counts(const LaunchGroup& launch_group, const Chip& chip) {
  const Kernel& kernel = launch_group.kernel();
  return !explains_activity(chip) && !kernel.is_graph && !kernel.probing.gives_flops() &&
         !launch_group.shape->call;
}

void add_probes(const LaunchGroup& launch_group, const Measured& slice, WorkRecord& work) {
  const KernelProbing& kernel = launch_group.kernel().probing;
  if (kernel.is_disproved || slice.launches == 0) return;
  bool counts_integers = kernel.counts_integers;
  if (kernel.state == KernelProbing::State::no_arithmetic) {
    work.probes = Reading{{.count = slice.launches}, slice.traced.sum, {}};
  } else if (slice.probes.amounts.count > 0) {
    work.probes =
        Reading{slice.probes.amounts, slice.traced.mean() * slice.probes.amounts.size(), slice.probes.counts};
  } else if (launch_group.node_sums && launch_group.node_sums->counted > 0) {
    // Launches since the latest read take the mean of those before.
    const NodeSums& sums = *launch_group.node_sums;
    constexpr double largest_useful_lead = 0.5;
    if (sums.lead > largest_useful_lead || std::ranges::any_of(sums.kernels, &KernelProbing::is_disproved))
      return;
    const auto launches = static_cast<double>(slice.launches);
    const double seconds = slice.traced.mean() * launches;
    const double share = launch_group.total_seconds() > 0 ? seconds / launch_group.total_seconds()
                                                          : launches / static_cast<double>(sums.launches);
    const Counts counts =
        sums.counts * (share * static_cast<double>(sums.launches) / static_cast<double>(sums.counted));
    const double all = amount(counts, Group::vector) + amount(counts, Group::tensor);
    work.probes = Reading{{slice.launches, all, 0, all / launches, all / launches}, seconds, counts};
    work.probes_shared = true;
    const double unread_share = 1 - (static_cast<double>(sums.counted) / static_cast<double>(sums.launches));
    if (sums.lead + unread_share > 0) work.probes->margin = sums.lead + unread_share;
    counts_integers = std::ranges::all_of(sums.kernels, &KernelProbing::counts_integers);
  }
  if (!work.probes || counts_integers) return;
  for (const Counter counter : other_instructions) work.probes->counts[counter] = unread;
}

// Each launch takes the sample's mean, whichever bucket the counted ones fell in.
std::optional<Reading> from_random_sample(const LaunchGroup& launch_group, const Measured& slice,
                                          const SumsByPass& pooled, double seconds_each) {
  if (!launch_group.random_sample || !launch_group.random_sample->varies() ||
      !launch_group.is_sampled_at_random())
    return std::nullopt;
  const auto has_mixed_work = [](const DurationBucket& bucket) {
    const auto read = bucket.sums_by_pass.find(instruction_pass);
    return read != bucket.sums_by_pass.end() && !repeats(read->second.operations);
  };
  // Where each duration has its own count, those are the better guide.
  if (!launch_group.is_erratic() && std::ranges::none_of(launch_group.buckets, has_mixed_work))
    return std::nullopt;
  Stats amounts = pooled.at(instruction_pass).operations;
  if (amounts.count >= launch_group.schedule.launches) return std::nullopt;
  const auto [each, margin] = launch_group.random_sample->mean(launch_group.schedule.launches);
  const auto launches = static_cast<double>(slice.launches);
  amounts.spread *= launches / amounts.size();
  amounts.count = slice.launches;
  amounts.sum = amount(each, Group::vector) * launches;
  return Reading{amounts, seconds_each * launches, each * launches, margin};
}

}  // namespace

WorkRecord describe(const LaunchGroup& launch_group, const DurationBucket& bucket, const Measured& slice,
                    const SumsByPass& pooled, std::optional<double> overhead, const Chip* chip) {
  const bool traced = bucket.traced.count > 0;
  WorkRecord work;
  work.geometry = launch_group.shape->geometry;
  if (!work.geometry && launch_group.shape->threads() > 0) work.mean_threads = launch_group.shape->threads();
  work.grid_fill = launch_group.shape->grid_fill;
  work.is_overflow = launch_group.is_overflow;
  work.launches = slice.launches;
  work.lost = slice.lost;
  work.untraced = slice.untraced;
  work.untraced_variance = slice.untraced_variance;
  work.time = traced ? slice.traced : slice.from_counters;
  work.visits = slice.visits;
  work.time_from_counters = !traced && bucket.from_counters.count > 0;
  // The analysis scales a probed bucket to the corrected ones.
  const std::optional<double> removed = bucket.probed ? std::nullopt : overhead;
  if (removed) work.remove_overhead(*removed);
  if (traced && !overhead)
    work.overhead_possible = std::min(launch_group.shape->most_tracing_overhead, bucket.traced.min);
  work.skip_reason = launch_group.kernel().never_counted.value_or(launch_group.skip_reason);
  work.time_from_probes = bucket.probed && traced;
  add_probes(launch_group, slice, work);
  if (chip == nullptr) return work;
  const double seconds_each = bucket.time().mean() - removed.value_or(0);
  work.readings[Group::vector] = plain_reading(slice.sums_by_pass, instruction_pass, Group::vector);
  if (auto& patched = work.readings[Group::vector]; patched && traced) {
    patched->seconds *= seconds_each / bucket.traced.mean();  // they took their neighbours' traced time
  }
  if (const auto sampled = from_random_sample(launch_group, slice, pooled, seconds_each))
    work.readings[Group::vector] = sampled;
  work.readings[Group::memory] = plain_reading(slice.sums_by_pass, memory_pass, Group::memory);
  if (launch_group.kernel().code.uses_tensor) {
    work.readings[Group::tensor] =
        tensor_reading(slice.sums_by_pass, pooled, takes_partial_counts(launch_group, *chip));
  } else {
    // Code without a tensor instruction runs none, in any launch.
    const double seconds = seconds_each * static_cast<double>(slice.launches);
    work.readings[Group::tensor] = Reading{{.count = slice.launches}, seconds, {}};
  }
  return work;
}

}  // namespace flopstat
