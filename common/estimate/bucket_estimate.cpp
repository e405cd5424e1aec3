#include "bucket_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "common/likeness.hpp"

namespace flopstat {
namespace {

// Counts that differ by less than this are averaged, since durations are noisier than that.
constexpr double variation_that_tracks_time = 0.05;
// Caches, clocks and neighbours can double a duration. A lasting change beyond that is taken to be work.
constexpr double largest_change_without_work = 2;
constexpr std::uint64_t launches_of_a_lasting_change = 3;
// Part of a duration is not work, so the work can change by more than the duration did.
constexpr double beyond_the_guess = 1.1;
// Other arguments with a like duration may still differ by this much in work.
constexpr double least_error_of_other_arguments = 0.02;

double launches(const WorkRecord& work) { return static_cast<double>(work.launches); }

bool tracks_time(const Records& launch_group) {
  return std::ranges::any_of(std::array{Group::vector, Group::tensor}, [&](Group group) {
    const Stats amounts = pool(launch_group, group).amounts;
    return amounts.max - amounts.min > variation_that_tracks_time * amounts.max;
  });
}

// True if a count of this group would have shown a change in the work. Zeros for code without tensor
// instructions are deduced and show nothing.
bool confirms(const WorkRecord& work) {
  const auto& tensor = work.readings[Group::tensor];
  return work.readings[Group::vector] || (tensor && tensor->amounts.max > 0);
}

// The record nearest in duration among those that pass the test.
template <class Test>
const WorkRecord* nearest(const Records& records, double seconds, const Test& test) {
  const WorkRecord* best = nullptr;
  const auto distance = [&](const WorkRecord* work) { return std::abs(work->time.mean() - seconds); };
  for (const WorkRecord* work : records) {
    if (test(*work) && (best == nullptr || distance(work) < distance(best))) best = work;
  }
  return best;
}

// The relative error of the mean of some counts, at 95%. A few counts can agree by chance, so unless they are
// all but equal, the work is taken to vary as much as the durations do.
double error_of_mean(const Stats& amounts, const Stats& time) {
  if (amounts.sum == 0) return 0;
  const bool equal = amounts.count > 1 && amounts.max - amounts.min <= 1e-4 * amounts.max;
  const double of_time = equal || time.sum == 0 ? 0 : time.deviation() / time.mean();
  return 2.2 * std::max(amounts.deviation() / amounts.mean(), of_time) / std::sqrt(amounts.size());
}

bool is_erratic(const Records& launch_group) {
  std::uint64_t visits = 0;
  for (const WorkRecord* bucket : launch_group) visits += bucket->visits;
  return erratic(visits, time_of(launch_group).count);
}

// The launch group's counts agreed, so each launch takes their mean.
Estimate from_steady_launch_group(const WorkRecord& work, const Kin& kin, const Reading& pooled,
                                  Group group) {
  const Records& launch_group = kin.launch_group;
  const auto& own = work.readings[group];
  const Reading& source = own ? *own : pooled;
  const Counts counts = source.per_launch() * launches(work);
  // A library call's sizes fix its work, whatever time it takes.
  const double error = error_of_mean(own && !steady(pooled.amounts) ? own->amounts : pooled.amounts,
                                     work.call ? Stats{} : work.time);
  if (work.time.count == 0 || work.call) return sampled(counts, group, error, true);

  const double seconds = work.time.mean();
  const WorkRecord* anchor = nearest(launch_group, seconds, confirms);
  if (anchor == nullptr || anchor->time.sum == 0) return sampled(counts, group, error, true);
  const double anchor_seconds = anchor->time.mean();
  const bool held_at_two_durations =
      std::ranges::count_if(launch_group, [](auto* bucket) { return confirms(*bucket); }) >= 2;
  const double slack = slack_for(work.time_from_counters || anchor->time_from_counters);
  if (within_factor(seconds, anchor_seconds, held_at_two_durations ? 1.5 : 1.1, slack)) {
    return sampled(counts, group, error, true);
  }
  // The duration moved and nothing was counted there. Whichever guess is made, the error reaches the other.
  const double ratio = seconds / anchor_seconds;
  if (!kin.on_shared_gpu && work.launches >= launches_of_a_lasting_change &&
      !within_factor(seconds, anchor_seconds, largest_change_without_work, slack)) {
    return sampled(counts * ratio, group, error + (beyond_the_guess * std::abs(1 - (1 / ratio))), false);
  }
  return sampled(counts, group, error + (beyond_the_guess * std::abs(ratio - 1)), ratio > 1);
}

// The launch group's work changes from launch to launch, so the uncounted launches are scaled by their time.
Estimate from_varying_launch_group(const WorkRecord& work, const Records& launch_group, const Reading& pooled,
                                   Group group) {
  const double rate = pooled.amounts.sum / pooled.seconds;
  Stats rates;
  for (const WorkRecord* bucket : launch_group) {
    const auto& reading = bucket->readings[group];
    if (!reading || reading->seconds == 0) continue;
    const double seconds_each = reading->seconds / reading->amounts.size();
    rates.add(reading->amounts.min / seconds_each);
    rates.add(reading->amounts.max / seconds_each);
  }
  const Reading own = work.readings[group].value_or(Reading{});
  const double other_seconds = (launches(work) - own.amounts.size()) * work.time.mean();
  const double error = rate == 0 ? 0 : std::max(rates.deviation() / rate, least_error_of_other_arguments);
  Estimate estimate = sampled(pooled.counts * (other_seconds / pooled.seconds), group, error, false);
  estimate.counts += own.counts;
  return estimate;
}

// No count can be matched with a duration, so their mean is shared out by time.
Estimate from_erratic_launch_group(const WorkRecord& work, const Records& launch_group, const Reading& pooled,
                                   Group group) {
  const Stats time = time_of(launch_group);
  const Counts counts = pooled.per_launch() * (seconds_of(work, launch_group) / time.mean());
  return sampled(counts, group, error_of_mean(pooled.amounts, time), false);
}

Estimate from_launch_group(const WorkRecord& work, const Kin& kin, const Reading& pooled, Group group) {
  const Records& launch_group = kin.launch_group;
  const bool blind = group == Group::vector || kin.whole_graph;
  if (blind && work.time.sum > 0 && !steady(pooled.amounts) && is_erratic(launch_group)) {
    return from_erratic_launch_group(work, launch_group, pooled, group);
  }
  if (tracks_time(launch_group) && pooled.seconds > 0) {
    return work.time.count > 0 ? from_varying_launch_group(work, launch_group, pooled, group) : Estimate{};
  }
  return from_steady_launch_group(work, kin, pooled, group);
}

// No launch with these arguments was counted, but some with the same kernel and geometry were.
Estimate from_shape(const WorkRecord& work, const Records& shape, Group group) {
  if (work.skip_reason == SkipReason::unrepeatable) return {};
  const double seconds = work.time.mean();
  const auto counted = [&](const WorkRecord& other) { return other.readings[group] && other.time.sum > 0; };
  const WorkRecord* twin = nearest(shape, seconds, counted);
  if (twin == nullptr || seconds == 0) return {};
  const Counts counts = twin->readings[group].value_or(Reading{}).per_launch() * launches(work);
  if (work.call) return work.call->shared ? Estimate{} : sampled(counts, group, 0, true);
  const double ratio = seconds / twin->time.mean();
  const double error = std::max({std::abs(ratio - 1) / std::max(ratio, 1.0), least_error_of_other_arguments,
                                 twin->readings[group].value_or(Reading{}).margin.value_or(0)});

  Records alike;
  std::ranges::copy_if(shape, std::back_inserter(alike), [&](const WorkRecord* other) {
    return similar_duration(other->time.mean(), seconds,
                            slack_for(work.time_from_counters || other->time_from_counters));
  });
  const Stats amounts = pool(alike, group).amounts;
  const bool unscaled = amounts.count > 0 && steady(amounts);
  // In a brief kernel, launches of one duration can differ in work by any factor.
  const double each = amount(counts, group) / launches(work);
  const double spread =
      amounts.count > 0 && each > 0 ? std::max(amounts.max - each, each - amounts.min) / each : 0;
  return sampled(unscaled ? counts : counts * ratio, group, std::max(error, spread), false);
}

}  // namespace

Reading pool(const Records& records, Group group) {
  Reading pooled;
  for (const WorkRecord* work : records) {
    if (const auto& reading = work->readings[group]) pooled.merge(*reading);
  }
  return pooled;
}

Stats time_of(const Records& launch_group) {
  Stats time;
  for (const WorkRecord* bucket : launch_group) time.merge(bucket->time);
  return time;
}

Estimate sampled(const Counts& counts, Group group, double relative_error, bool same_each_launch) {
  return {.basis = Basis::sampled,
          .counts = counts,
          .error = amount(counts, group) * relative_error,
          .same_each_launch = same_each_launch};
}

// Counted launches, and those whose record was lost, take the mean duration of their bucket, or of an erratic
// launch group.
double seconds_of(const WorkRecord& work, const Records& launch_group) {
  if (!is_erratic(launch_group)) return work.time.mean() * launches(work);
  return work.time.sum + ((launches(work) - work.time.size()) * time_of(launch_group).mean());
}

Estimate estimate_bucket(const WorkRecord& work, const Kin& kin, Group group) {
  if (const auto& own = work.readings[group]; own && own->amounts.count >= work.launches) {
    if (own->margin) return sampled(own->counts, group, *own->margin, steady(own->amounts));
    return {.basis = Basis::exact, .counts = own->counts, .same_each_launch = steady(own->amounts)};
  }
  const Reading pooled = pool(kin.launch_group, group);
  if (pooled.amounts.count == 0) return work.geometry ? from_shape(work, kin.shape, group) : Estimate{};
  Estimate estimate = from_launch_group(work, kin, pooled, group);
  estimate.error += pooled.margin.value_or(0) * amount(estimate.counts, group);
  return estimate;
}

}  // namespace flopstat
