#include "model/needs.hpp"

#include <algorithm>

#include "common/likeness.hpp"

namespace flopstat {
namespace {

// Fewer launches than this at a new duration are an outlier, such as a cold first launch.
constexpr std::uint64_t launches_of_a_drift = 3;
constexpr std::uint64_t samples_of_varying_work = 3;
constexpr int max_recounts = 6;

// Erratic work is counted until its mean is known to about 10%, which takes many counts only if they differ
// widely.
bool lacks_samples(const Stats& counts) {
  constexpr double fewest = 8;
  constexpr double most = 200;
  const double variation = counts.deviation() / counts.mean();
  return counts.size() < std::clamp(500 * variation * variation, fewest, most);
}

bool drifted(const LaunchGroup& launch_group, std::size_t pass, const CounterSums& pooled) {
  const DurationBucket& current = launch_group.buckets[launch_group.current];
  // These give no duration of their own.
  const bool blind = pass == instruction_pass || launch_group.kernel().is_graph;
  if (blind && !steady(pooled.operations) && launch_group.is_erratic())
    return lacks_samples(pooled.operations);
  // They go to the bucket of the launch before, which must therefore be more than a spike.
  const std::uint64_t launches = blind ? launch_group.stay : current.traced.count;
  if (launches < launches_of_a_drift || current.recounts >= max_recounts) return false;
  const auto samples = [&](const DurationBucket& bucket) {
    const auto found = bucket.sums_by_pass.find(pass);
    return found == bucket.sums_by_pass.end() ? 0 : found->second.operations.count;
  };
  if (launch_group.is_overflow || !steady(pooled.operations))
    return samples(current) < samples_of_varying_work;

  // Once one count has held at two durations, it is clocks or neighbours that move this kernel's time.
  const auto counted_buckets = std::ranges::count_if(
      launch_group.buckets, [&](const DurationBucket& bucket) { return samples(bucket) > 0; });
  const double reach = counted_buckets >= 2 ? 1.5 : 1.1;
  return std::ranges::none_of(launch_group.buckets, [&](const DurationBucket& bucket) {
    return samples(bucket) > 0 && within_factor(bucket.time().mean(), current.time().mean(), reach,
                                                slack_for(bucket.traced.count == 0));
  });
}

// The passes read for launches with the same geometry and a like duration.
PassSet read_for_siblings(const LaunchGroup& launch_group) {
  PassSet passes = 0;
  if (!launch_group.last_seconds) return passes;
  for (const auto& [key, sibling] : launch_group.shape->launch_groups) {
    for (const DurationBucket& bucket : sibling->buckets) {
      if (!similar_duration(bucket.time().mean(), *launch_group.last_seconds,
                            slack_for(bucket.traced.count == 0)))
        continue;
      for (const auto& [pass, counter_sums] : bucket.sums_by_pass) passes |= just(pass);
    }
  }
  return passes;
}

// Instruction counters cannot be read on a whole graph.
Needs needs_of_graph(const LaunchGroup& replays, const SumsByPass& pooled) {
  Needs needs;
  needs.urgent = replays.kernel().code.uses_tensor;
  PassSet& passes = needs.urgent ? needs.for_flops : needs.for_bytes;
  passes = missing_tensor_passes(pooled);
  if (passes != 0) return needs;
  const std::size_t pass = std::max(main_pass(pooled), memory_pass);
  needs.recount = drifted(replays, pass, pooled.at(pass));
  if (needs.recount) passes = just(pass);
  return needs;
}

// The counters add its bytes, and check the probes on a kernel's first few launch groups.
Needs needs_beside_probes(const LaunchGroup& launch_group, const SumsByPass& pooled) {
  constexpr std::size_t launch_groups_to_check = 2;
  Needs needs{.urgent = false};
  if (!pooled.contains(memory_pass)) needs.for_bytes = just(memory_pass) & ~read_for_siblings(launch_group);
  const bool is_checked =
      pooled.contains(instruction_pass) && pooled.at(instruction_pass).operations.count > 1;
  if (launch_group.kernel().probing.state == KernelProbing::State::has_copy &&
      launch_group.kernel().launch_groups <= launch_groups_to_check && !is_checked) {
    // Only work that keeps coming is worth a change of config for that.
    constexpr std::uint64_t often = 256;
    (needs.for_bytes == 0 && launch_group.schedule.launches >= often ? needs.for_bytes : needs.to_confirm) =
        just(instruction_pass);
  }
  return needs;
}

Needs needs_in_any_pass(const LaunchGroup& launch_group) {
  if (launch_group.schedule.launches < launch_group.shape->launches_before_counting) return {.urgent = false};
  const SumsByPass pooled = launch_group.pooled();
  if (launch_group.kernel().is_graph) return needs_of_graph(launch_group, pooled);
  if (launch_group.kernel().probing.gives_flops() && !launch_group.kernel().probing.lacks_integers)
    return needs_beside_probes(launch_group, pooled);
  Needs needs;
  if (!pooled.contains(instruction_pass)) {
    needs.for_flops |= just(instruction_pass);
  } else if (pooled.at(instruction_pass).operations.count == 1) {
    needs.to_confirm = just(instruction_pass);
  }
  if (launch_group.kernel().code.uses_tensor) {
    needs.for_flops |= missing_tensor_passes(pooled);
  } else if (!pooled.contains(memory_pass)) {
    // Bytes are never exact, so a sibling's will do.
    needs.for_bytes = just(memory_pass) & ~read_for_siblings(launch_group);
  }
  needs.urgent = !launch_group.shape->call && needs.for_flops != 0 &&
                 (needs.for_flops & ~read_for_siblings(launch_group)) != 0;
  if (needs.for_flops != 0) return needs;

  const std::size_t pass = main_pass(pooled);
  needs.to_compare = just(pass);
  needs.varies = !steady(pooled.at(pass).operations);
  if (!launch_group.shape->call && drifted(launch_group, pass, pooled.at(pass))) {
    needs.for_flops = just(pass);
    needs.recount = true;
    needs.urgent = true;
  }
  return needs;
}

}  // namespace

Needs needs_of(const LaunchGroup& launch_group, const Chip& chip) {
  Needs needs = needs_in_any_pass(launch_group);
  drop_refused(needs, chip);
  return needs;
}

void drop_refused(Needs& needs, const Chip& chip) {
  for (PassSet* passes : {&needs.for_flops, &needs.for_bytes, &needs.to_confirm, &needs.to_compare})
    *passes &= ~chip.refused;
}

TensorSearch tensor_search(const LaunchGroup& launch_group, const Chip& chip) {
  const PrecisionSet in_code = launch_group.kernel().code.tensor_types;
  TensorSearch search{.by_code = tensor_passes(chip, in_code), .all = tensor_passes(chip, any_precision)};
  const Call* call = launch_group.shape->call.get();
  if (call != nullptr && call->is_products && !explains_activity(chip))
    search.by_call = tensor_passes(chip, in_code & set_of(call->precision));
  return search;
}

}  // namespace flopstat
