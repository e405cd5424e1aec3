#include "probe_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "bucket_estimate.hpp"
#include "common/likeness.hpp"
#include "size_estimate.hpp"

namespace flopstat {
namespace {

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
Slowdown slowdown_of(const Records& launch_group, const Stats& amounts) {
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
  if (probed.sum <= 0 || plain.sum <= 0 || !repeats(amounts)) return {};
  const double pairs = std::min(probed.size(), plain.size());
  const double each =
      amounts.count > 1 ? probed.mean() : std::min(probed.mean(), most_from_one_launch * plain.mean());
  return {each * pairs, plain.mean() * pairs, pairs};
}

// Some records that have probes' counts.
struct Sample {
  Records records;
  Reading pooled;
  double squares = 0;
  double freedom = 0;

  void add(const WorkRecord& work, const Reading& probes) {
    records.push_back(&work);
    pooled.merge(probes);
    if (probes.amounts.sum == 0) return;
    squares += probes.amounts.spread / (probes.amounts.mean() * probes.amounts.mean());
    freedom += probes.amounts.size() - 1;
  }
  // How much launches of one duration differ, as a share of their counts. A few may agree by chance.
  [[nodiscard]] double spread_within() const { return freedom > 0 ? std::sqrt(squares / freedom) : 0; }
};

// What probes have shown of a launch group.
struct Evidence {
  Records records;  // all of them
  Sample all;
  std::map<std::string_view, Sample> by_range;
  bool spans_ranges = false;
  Slowdown slowdown;

  void add(const WorkRecord& work) {
    records.push_back(&work);
    spans_ranges |= work.range != records.front()->range;
    if (!work.probes) return;
    all.add(work, *work.probes);
    by_range[work.range].add(work, *work.probes);
  }
};

// What some launches are taken to have done each, and the half-width of its 95% interval as a share of that.
struct Prediction {
  Counts each;
  double error = 0;
};

// Launches whose work differs are told apart by their range, and then by their duration.
Prediction predict(const WorkRecord& work, double launches, const Evidence& evidence, double slowdown) {
  const auto in_range = evidence.by_range.find(work.range);
  const Sample& like = repeats(evidence.all.pooled.amounts) || in_range == evidence.by_range.end()
                           ? evidence.all
                           : in_range->second;
  const auto ratio_to = [&](const WorkRecord* other) {
    const double expected = other->time.mean() / (other->time_from_probes ? slowdown : 1);
    const double own = work.time.mean() / (work.time_from_probes ? slowdown : 1);
    return own > 0 && expected > 0 ? (own + trace_jitter) / (expected + trace_jitter) : 1;
  };
  const WorkRecord* nearest = std::ranges::min(
      like.records, {}, [&](const WorkRecord* other) { return std::abs(std::log(ratio_to(other))); });
  const bool varies = !repeats(like.pooled.amounts);
  const Reading sample = varies && work.time.count > 0 ? nearest->probes.value_or(like.pooled) : like.pooled;

  Prediction prediction{sample.per_launch()};
  const Stats& amounts = sample.amounts;
  if (amounts.sum > 0) {
    const double spread = std::max(amounts.deviation() / amounts.mean(), varies ? like.spread_within() : 0);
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
  if (std::isnan(counts[Counter::integer]))
    estimate.groups[Group::vector].counts[Counter::integer] = integers;
  // The counters read these with the bytes.
  if (Estimate& memory = estimate.groups[Group::memory];
      memory.basis == Basis::uncounted || !std::isnan(counts[Counter::special]))
    memory.counts[Counter::special] = counts[Counter::special];
  estimate.from_probes = true;
}

void count(const WorkRecord& work, const Evidence& same_work, std::optional<double> slowdown,
           WorkEstimate& estimate) {
  const Reading own = work.probes.value_or(Reading{});
  const double others = static_cast<double>(work.launches) - own.amounts.size();
  if (work.probes && others <= 0) {
    take_counts(estimate, own.counts, own.counts * own.margin.value_or(0),
                own.margin ? Basis::sampled : Basis::exact, !work.probes_shared && steady(own.amounts));
    return;
  }
  if (same_work.all.records.empty()) return;
  // Launches that the counters read need no other's count, unless the two count differently.
  const Counts& probed = same_work.all.pooled.counts;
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
  take_counts(estimate, counts += own.counts, error, Basis::sampled, steady(same_work.all.pooled.amounts));
}

// A graph's nodes add to one sum, whichever range they ran in.
void doubt_shares(WorkEstimate& estimate) {
  for (const Group group : {Group::vector, Group::tensor})
    estimate.groups[group].sharing_error = amount(estimate.groups[group].counts, group);
}

}  // namespace

void apply_probes(const Profile& profile, std::span<WorkEstimate> estimates) {
  if (std::ranges::none_of(profile.work,
                           [](const WorkRecord& work) { return work.probes || work.time_from_probes; }))
    return;
  std::map<std::uint64_t, Evidence> launch_groups;
  for (const WorkRecord& work : profile.work) launch_groups[work.launch_group].add(work);
  std::map<std::size_t, Slowdown> of_kernels;
  for (auto& [launch_group, evidence] : launch_groups) {
    const Slowdown& own = evidence.slowdown = slowdown_of(evidence.records, evidence.all.pooled.amounts);
    Slowdown& all = of_kernels[evidence.records.front()->kernel];
    all = {all.probed_seconds + own.probed_seconds, all.plain_seconds + own.plain_seconds,
           all.pairs + own.pairs};
  }

  constexpr double enough_for_a_kernel = 8;
  for (std::size_t index = 0; index < estimates.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    WorkEstimate& estimate = estimates[index];
    const Evidence& own = launch_groups[work.launch_group];
    const Evidence& same_work =
        own.all.records.empty() && work.node && work.node->twin ? launch_groups[*work.node->twin] : own;
    const bool is_own = same_work.slowdown.pairs > 0;
    const Slowdown& measured = is_own ? same_work.slowdown : of_kernels[work.kernel];
    const bool is_known = is_own || measured.pairs >= enough_for_a_kernel;
    const std::optional<double> slowdown = is_known ? std::optional(measured.factor()) : std::nullopt;
    count(work, same_work, slowdown, estimate);
    if (work.probes_shared && own.spans_ranges) doubt_shares(estimate);
    if (!work.time_from_probes || !estimate.seconds) continue;
    *estimate.seconds /= slowdown.value_or(1);
    estimate.probe_slowdown = slowdown;
  }
}

}  // namespace flopstat
