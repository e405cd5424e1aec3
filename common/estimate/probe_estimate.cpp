#include "probe_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "bucket_estimate.hpp"
#include "common/likeness.hpp"
#include "size_estimate.hpp"

namespace flopstat {
namespace {

Reading pool_probes(const Records& records) {
  Reading pooled;
  for (const WorkRecord* work : records) {
    if (work->probes) pooled.merge(*work->probes);
  }
  return pooled;
}

template <class Test>
Records those(const Records& records, const Test& test) {
  Records found;
  std::ranges::copy_if(records, std::back_inserter(found),
                       [&](const WorkRecord* work) { return test(*work); });
  return found;
}

// How much longer probed launches took than others of the same work.
struct Slowdown {
  double probed_seconds = 0;
  double plain_seconds = 0;
  double pairs = 0;

  [[nodiscard]] double factor() const {
    return pairs > 0 ? std::max(probed_seconds / plain_seconds, 1.0) : 1;
  }
};

// The commonest durations are compared, since a first launch can be slow for reasons of its own.
Slowdown slowdown_of(const Records& launch_group) {
  constexpr double most_from_one_launch = 2;
  const auto commonest = [&](bool probed) {
    Stats best;
    for (const WorkRecord* work : launch_group) {
      const Stats& time = work->time;
      if (work->time_from_probes == probed &&
          std::pair(time.count, -time.sum) > std::pair(best.count, -best.sum))
        best = time;
    }
    return best;
  };
  const Stats probed = commonest(true);
  const Stats plain = commonest(false);
  const Stats amounts = pool_probes(launch_group).amounts;
  if (probed.sum <= 0 || plain.sum <= 0 || !repeats(amounts)) return {};
  const double pairs = std::min(probed.size(), plain.size());
  const double each =
      amounts.count > 1 ? probed.mean() : std::min(probed.mean(), most_from_one_launch * plain.mean());
  return {each * pairs, plain.mean() * pairs, pairs};
}

// How much launches of one duration differ, as a share of their counts. A few may agree by chance.
double spread_within(const Records& records) {
  double squares = 0;
  double freedom = 0;
  for (const WorkRecord* work : records) {
    const Stats amounts = work->probes.value_or(Reading{}).amounts;
    if (amounts.sum == 0) continue;
    squares += amounts.spread / (amounts.mean() * amounts.mean());
    freedom += amounts.size() - 1;
  }
  return freedom > 0 ? std::sqrt(squares / freedom) : 0;
}

// What some launches are taken to have done each, and the half-width of its 95% interval as a share of that.
struct Prediction {
  Counts each;
  double error = 0;
};

// Launches whose work differs are told apart by their range, and then by their duration.
Prediction predict(const WorkRecord& work, double launches, const Records& sampled_work, double slowdown) {
  Records like = sampled_work;
  const auto in_range = those(like, [&](const WorkRecord& other) { return other.range == work.range; });
  if (!repeats(pool_probes(like).amounts) && !in_range.empty()) like = in_range;
  const auto ratio_to = [&](const WorkRecord* other) {
    const double expected = other->time.mean() / (other->time_from_probes ? slowdown : 1);
    const double own = work.time.mean() / (work.time_from_probes ? slowdown : 1);
    return own > 0 && expected > 0 ? (own + trace_jitter) / (expected + trace_jitter) : 1;
  };
  const WorkRecord* nearest = std::ranges::min(
      like, {}, [&](const WorkRecord* other) { return std::abs(std::log(ratio_to(other))); });
  const bool varies = !repeats(pool_probes(like).amounts);
  const Reading sample = pool_probes(varies && work.time.count > 0 ? Records{nearest} : like);

  Prediction prediction{sample.per_launch()};
  const Stats& amounts = sample.amounts;
  if (amounts.sum > 0) {
    const double spread = std::max(amounts.deviation() / amounts.mean(), varies ? spread_within(like) : 0);
    prediction.error = t_quantile(std::max<std::uint64_t>(amounts.count, 2) - 1) * spread *
                       std::sqrt((1 / amounts.size()) + (1 / launches));
  }
  // No probe ran at this duration. Where that lasted, the work may have changed with it.
  constexpr std::uint64_t lasting = 3;
  const double ratio = ratio_to(nearest);
  if (varies || (work.launches >= lasting && !within_factor(ratio, 1, reach_of_a_twin, 0)))
    prediction.error += std::abs(ratio - 1);
  // Launches that are probed together often have one size, and others in the group differ from that.
  if (work.mean_threads) prediction.error = std::max(prediction.error, least_error_of_overflow);
  // Part of a duration is not work, and launches that happened to agree are probed less.
  constexpr double allowance = 1.15;
  prediction.error *= allowance;
  return prediction;
}

double total_of(const Counts& counts) {
  return amount(counts, Group::vector) + amount(counts, Group::tensor);
}

void take_counts(WorkEstimate& estimate, const Counts& counts, const Counts& error, Basis basis,
                 bool steady) {
  const Estimate& by_counters = estimate.groups[Group::vector];
  const double integers =
      by_counters.basis == Basis::uncounted ? unread : by_counters.counts[Counter::integer];
  for (const Group group : {Group::vector, Group::tensor}) {
    estimate.groups[group] = {.basis = basis,
                              .counts = only(counts, group),
                              .error = amount(error, group),
                              .same_each_launch = steady};
  }
  estimate.groups[Group::vector].counts[Counter::integer] = integers;
  estimate.from_probes = true;
}

void count(const WorkRecord& work, const Records& same_work, std::optional<double> slowdown,
           WorkEstimate& estimate) {
  const Reading own = work.probes.value_or(Reading{});
  const double others = static_cast<double>(work.launches) - own.amounts.size();
  if (work.probes && others <= 0) {
    take_counts(estimate, own.counts, own.counts * own.margin.value_or(0),
                own.margin ? Basis::sampled : Basis::exact, !work.probes_shared && steady(own.amounts));
    return;
  }
  if (same_work.empty()) return;
  // Launches that the counters read need no other's count, unless the two count differently.
  const Counts probed = pool_probes(same_work).counts;
  const bool count_alike = operations(probed)[Precision::fp16] + probed[Counter::atomic_fp32] +
                               probed[Counter::atomic_fp64] +
                               operations(estimate.groups[Group::vector].counts)[Precision::fp16] ==
                           0;
  if (count_alike && estimate.groups[Group::vector].basis == Basis::exact &&
      estimate.groups[Group::tensor].basis == Basis::exact) {
    return;
  }
  Prediction prediction = predict(work, others, same_work, slowdown.value_or(1));
  if (const double each = total_of(prediction.each); !slowdown && each > 0) {
    // With a slowdown, other probed launches would be the nearest.
    constexpr double large_slowdown = 1.4;
    prediction.error +=
        std::abs((total_of(predict(work, others, same_work, large_slowdown).each) / each) - 1);
  }
  Counts counts = prediction.each * others;
  const Counts error = counts * prediction.error;
  take_counts(estimate, counts += own.counts, error, Basis::sampled, steady(pool_probes(same_work).amounts));
}

// A graph's nodes add to one sum, whichever range they ran in.
void doubt_shares(const WorkRecord& work, const Records& launch_group, WorkEstimate& estimate) {
  if (!work.probes_shared ||
      std::ranges::all_of(launch_group, [&](auto* other) { return other->range == work.range; }))
    return;
  for (const Group group : {Group::vector, Group::tensor})
    estimate.groups[group].sharing_error = amount(estimate.groups[group].counts, group);
}

}  // namespace

void apply_probes(const Profile& profile, std::span<WorkEstimate> estimates) {
  if (std::ranges::none_of(profile.work,
                           [](const WorkRecord& work) { return work.probes || work.time_from_probes; }))
    return;
  std::map<std::uint64_t, Records> launch_groups;
  for (const WorkRecord& work : profile.work) launch_groups[work.launch_group].push_back(&work);
  std::map<std::uint64_t, Slowdown> of_launch_groups;
  std::map<std::size_t, Slowdown> of_kernels;
  for (const auto& [launch_group, records] : launch_groups) {
    const Slowdown& own = of_launch_groups[launch_group] = slowdown_of(records);
    Slowdown& all = of_kernels[records.front()->kernel];
    all = {all.probed_seconds + own.probed_seconds, all.plain_seconds + own.plain_seconds,
           all.pairs + own.pairs};
  }

  constexpr double enough_for_a_kernel = 8;
  for (std::size_t index = 0; index < estimates.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    WorkEstimate& estimate = estimates[index];
    const std::uint64_t launch_group = work.node && work.node->twin ? *work.node->twin : work.launch_group;
    const bool is_own = of_launch_groups[launch_group].pairs > 0;
    const Slowdown& measured = is_own ? of_launch_groups[launch_group] : of_kernels[work.kernel];
    const bool is_known = is_own || measured.pairs >= enough_for_a_kernel;
    const std::optional<double> slowdown = is_known ? std::optional(measured.factor()) : std::nullopt;
    count(
        work,
        those(launch_groups[launch_group], [](const WorkRecord& other) { return other.probes.has_value(); }),
        slowdown, estimate);
    doubt_shares(work, launch_groups[work.launch_group], estimate);
    if (!work.time_from_probes || !estimate.seconds) continue;
    *estimate.seconds /= slowdown.value_or(1);
    estimate.probe_slowdown = slowdown;
  }
}

}  // namespace flopstat
