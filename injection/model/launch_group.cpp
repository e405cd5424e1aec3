#include "model/launch_group.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "common/likeness.hpp"

namespace flopstat {

double Shape::threads() const {
  if (geometry) return threads_in(*geometry);
  return overflow_launches == 0
             ? 0
             : static_cast<double>(overflow_threads) / static_cast<double>(overflow_launches);
}

LaunchGroup& LaunchGroup::successor() {
  LaunchGroup* launch_group = this;
  while (launch_group->merged_into != nullptr) launch_group = launch_group->merged_into;
  return *launch_group;
}

LaunchGroup& LaunchGroup::part(RangeId of) {
  std::unique_ptr<LaunchGroup>& handle = parts[of];
  if (!handle)
    handle = std::make_unique<LaunchGroup>(LaunchGroup{.shape = shape, .merged_into = this, .range = of});
  return *handle;
}

bool LaunchGroup::opens_doubtful_range() const {
  return parts.size() > 1 && latest_part != nullptr && latest_part->in_doubt != 0 &&
         latest_part->schedule.launches == 1;
}

void LaunchGroup::review_range() {
  if (latest_part == nullptr || (needs.for_flops != 0 && !needs.for_range)) return;
  needs.for_flops = parts.size() > 1 ? needs.to_compare & latest_part->in_doubt : 0;
  needs.for_range = needs.for_flops != 0;
}

void LaunchGroup::review_draw() {
  constexpr std::uint64_t worth_a_config = 32;
  if (needs.drawn_launch == 0 || schedule.launches < needs.drawn_launch) return;
  const bool is_young = schedule.launches < worth_a_config;
  needs.drawn_launch = is_young ? worth_a_config : 0;
  (is_young ? needs.to_confirm : needs.for_flops) |= just(instruction_pass);
}

const LaunchGroup& LaunchGroup::neighbours(RangeId in) const {
  const auto found = parts.find(in);
  return found != parts.end() && found->second->last_seconds ? *found->second : *this;
}

void LaunchGroup::note_duration(RangeId in, std::size_t bucket, double seconds) {
  const auto found = parts.find(in);
  if (found == parts.end()) return;
  found->second->current = bucket;
  found->second->last_seconds = seconds;
}

std::size_t LaunchGroup::bucket_for(double seconds, bool probed) {
  constexpr std::size_t max_buckets = 48;
  if (!buckets.empty() && buckets[current].probed == probed) {
    const Stats& latest = buckets[current].time();
    if (latest.count == 0 || similar_duration(seconds, latest.mean())) return current;
  }
  const auto distance = [&](const DurationBucket& bucket) {
    return std::pair(bucket.probed != probed, std::abs(bucket.time().mean() - seconds));
  };
  const auto nearest = std::ranges::min_element(buckets, {}, distance);
  if (nearest != buckets.end() && nearest->probed == probed &&
      (buckets.size() >= max_buckets || similar_duration(seconds, nearest->time().mean()))) {
    return static_cast<std::size_t>(nearest - buckets.begin());
  }
  buckets.emplace_back().probed = probed;
  return buckets.size() - 1;
}

// The first traced launch after a replayed one is the same work, though tracing slows the one and the
// counters the other.
bool LaunchGroup::follows_replay(double seconds) const {
  if (buckets.empty() || buckets[current].traced.count > 0) return false;
  const double replayed = buckets[current].from_counters.mean();
  return similar_duration(
      seconds, std::clamp(seconds, replayed - counter_overhead, replayed + shape->most_tracing_overhead));
}

void LaunchGroup::add_repeat(bool is_traced, std::uint64_t threads) {
  LaunchGroup& whole = successor();
  if (&whole != this) ++schedule.launches;
  ++whole.schedule.launches;
  whole.schedule.last_launch = 0;
  whole.probing.launches += is_traced ? 1 : 0;
  if (threads == 0) return;
  ++shape->overflow_launches;
  shape->overflow_threads += threads;
}

void LaunchGroup::add_time(double start, double seconds, RangeId in) {
  // Probes are filed later than their neighbours, and take longer, so they make no visit.
  const bool after_probes = !buckets.empty() && buckets[current].probed;
  std::size_t before = current;
  if (!follows_replay(seconds)) current = bucket_for(seconds);
  if (after_probes) before = current;
  // A duration that has moved suggests other work.
  constexpr std::uint64_t lasting = 3;
  if (buckets[current].traced.count + 1 == lasting && traced_launches() > 4 * lasting) probing.rechecks = 2;
  has_been_long |= seconds > longest_brief_kernel;
  last_seconds = seconds;
  note_duration(in, current, seconds);
  recent.add(current);
  if (const auto own = parts.find(in); own != parts.end()) own->second->recent.add(current);
  stay = current == before ? stay + 1 : 1;
  buckets[current].update(in, [&](Measured& sum) {
    sum.visits += current == before ? 0 : 1;
    ++sum.launches;
    sum.traced.add(seconds);
  });
  buckets[current].timeline.add(start, seconds);
}

void LaunchGroup::add_probed(double start, double seconds, const std::optional<Counts>& counts, RangeId in) {
  const std::size_t index = bucket_for(seconds, true);
  if (!last_seconds || buckets[current].probed || needs_every_launch(*this)) {
    current = index;
    last_seconds = seconds;
    note_duration(in, index, seconds);
  }
  ProbeSums sums;
  if (counts) {
    sums.counts = *counts;
    sums.amounts.add(amount(*counts, Group::vector) + amount(*counts, Group::tensor));
    note_probed(*this, sums.amounts.sum);
  }
  buckets[index].update(in, [&](Measured& sum) {
    ++sum.launches;
    sum.traced.add(seconds);
    sum.probes.merge(sums);
  });
  buckets[index].timeline.add(start, seconds);
}

DurationBucket& LaunchGroup::add_untraced(RangeId in, bool lost) {
  if (buckets.empty()) buckets.emplace_back();
  DurationBucket& bucket = buckets[neighbours(in).current];
  bucket.update(in, [&](Measured& sum) {
    ++sum.launches;
    sum.lost += lost ? 1 : 0;
  });
  return bucket;
}

std::optional<double> LaunchGroup::add_between_stretches(double start, RangeId in) {
  const auto own = parts.find(in);
  RecentBuckets& like = own != parts.end() && !own->second->recent.empty() ? own->second->recent : recent;
  if (like.empty()) return std::nullopt;
  return add_untraced_to(buckets.at(like.next()), start, in);
}

double LaunchGroup::add_repeat_of(double start, double seconds, RangeId in) {
  const auto distance = [&](const DurationBucket& bucket) {
    return std::tuple(bucket.probed != (node_sums != nullptr), bucket.traced.count == 0,
                      std::abs(bucket.traced.mean() - seconds));
  };
  return add_untraced_to(*std::ranges::min_element(buckets, {}, distance), start, in);
}

double LaunchGroup::add_untraced_to(DurationBucket& bucket, double start, RangeId in) {
  bucket.update(in, [](Measured& sum) {
    ++sum.launches;
    ++sum.untraced;
  });
  bucket.timeline.add(start, bucket.traced.mean());
  return bucket.traced.mean();
}

void LaunchGroup::end_untraced_batch() {
  const Stats batch = std::exchange(untraced_batch, {});
  LaunchGroup& whole = successor();
  const auto all_launches = [&] {
    double launches = 0;
    for (const DurationBucket& bucket : whole.buckets) launches += static_cast<double>(bucket.launches);
    return launches;
  };
  const double before = untraced_mean ? *untraced_mean : whole.total_seconds() / all_launches();
  untraced_mean = batch.mean();
  const double gap = batch.size() * (batch.mean() - before);
  const auto is_in_range = [&](const DurationBucket& bucket) {
    return bucket.slices.empty() ? range == no_range : bucket.slices.contains(range);
  };
  if (const auto bucket = std::ranges::find_if(whole.buckets, is_in_range); bucket != whole.buckets.end())
    bucket->update(range, [&](Measured& sum) { sum.untraced_variance += gap * gap / 2; });
}

double LaunchGroup::add_sample(double start, Sample sample, RangeId in) {
  const LaunchGroup& near = neighbours(in);
  has_been_long |= sample.seconds > longest_brief_kernel + counter_overhead;
  const double seconds = sample.seconds.value_or(near.last_seconds.value_or(0));
  // A launch alone on an idle GPU is often faster than its neighbours, and still speaks for them.
  const bool like_neighbours =
      near.last_seconds && within_factor(seconds, *near.last_seconds, 1.5, counter_overhead) && !is_overflow;
  const std::size_t index = like_neighbours ? near.current : bucket_for(seconds);
  if (sample.seconds && &near == this) note_duration(in, index, seconds);
  if (!last_seconds) {
    current = index;
    last_seconds = seconds;
  }
  for (auto& [pass, counter_sums] : sample.passes) {
    counter_sums.seconds = seconds;
    if (pass != instruction_pass && counter_sums.operations.max > 0) kernel().code.uses_tensor = true;
  }
  DurationBucket& bucket = buckets[index];
  bucket.update(in, [&](Measured& sum) {
    if (sample.seconds) sum.from_counters.add(seconds);
    ++sum.launches;
    merge(sum.sums_by_pass, sample.passes);
  });
  bucket.timeline.add(start, bucket.time().mean());
  return bucket.time().mean();
}

void LaunchGroup::add_stack(const StackSample& sample, std::optional<double> seconds) {
  if (sample.choice != StackChoice::untallied) successor().stacks[range].add(sample, seconds);
}

void LaunchGroup::begin_again() {
  for (DurationBucket& bucket : buckets) {
    if (bucket.launches > 0) bucket.slices = {{earlier_launches, static_cast<const Measured&>(bucket)}};
    bucket.timeline = {};
  }
  const auto is_of_launches = [](const auto& each) { return each.first != captured; };
  std::erase_if(stacks, is_of_launches);
  CallCredit earlier;
  for (const auto& each : shape->credits) earlier.merge(is_of_launches(each) ? each.second : CallCredit{});
  if (std::erase_if(shape->credits, is_of_launches) > 0) shape->credits[earlier_launches] = earlier;
  // The program may have changed the data that steers it.
  if (probing.submitted > 0) probing.rechecks = std::max(probing.rechecks, 1U);
}

void LaunchGroup::absorb(LaunchGroup& other) {
  for (const auto& [in, tallies] : std::exchange(other.stacks, {})) stacks[in].merge(tallies);
  for (const DurationBucket& bucket : other.buckets) {
    const bool timed = bucket.time().count > 0;
    buckets[timed || buckets.empty() ? bucket_for(bucket.time().mean(), bucket.probed) : current].merge(
        bucket);
  }
  if (!last_seconds) last_seconds = other.last_seconds;
  has_been_long |= other.has_been_long;
  schedule.launches += other.schedule.launches;
  schedule.last_launch = std::max(schedule.last_launch, other.schedule.last_launch);
  probing.launches += other.probing.launches;
  probing.submitted += other.probing.submitted;
  probing.lost += other.probing.lost;
  if (other.probing.repeated) note_probed(*this, *other.probing.repeated);
  --kernel().launch_groups;
  other.merged_into = this;
  other.buckets = std::vector<DurationBucket>();
  other.arguments = Words();
  other.needs = {};
}

SumsByPass LaunchGroup::pooled() const {
  SumsByPass all;
  for (const DurationBucket& bucket : buckets) merge(all, bucket.sums_by_pass);
  return all;
}

ProbeSums LaunchGroup::pooled_probes() const {
  ProbeSums all;
  for (const DurationBucket& bucket : buckets) all.merge(bucket.probes);
  return all;
}

std::uint64_t LaunchGroup::visits() const {
  std::uint64_t sum = 0;
  for (const DurationBucket& bucket : buckets) sum += bucket.visits;
  return sum;
}

std::uint64_t LaunchGroup::traced_launches() const {
  std::uint64_t sum = 0;
  for (const DurationBucket& bucket : buckets) sum += bucket.traced.count;
  return sum;
}

bool LaunchGroup::is_erratic() const { return erratic(visits(), traced_launches()); }

bool LaunchGroup::is_sampled_at_random() const {
  return (!has_been_long || is_erratic()) && !shape->call && twin == nullptr && !kernel().is_graph &&
         !kernel().code.uses_tensor && !kernel().probing.gives_flops() && parts.size() <= 1 &&
         (shape->geometry || !is_overflow);
}

double LaunchGroup::total_seconds() const {
  double seconds = 0;
  for (const DurationBucket& bucket : buckets)
    seconds += bucket.time().mean() * static_cast<double>(bucket.launches);
  return seconds;
}

}  // namespace flopstat
