#include "model/kind.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/likeness.hpp"

namespace flopstat {

double Shape::threads() const {
  if (geometry) return threads_in(*geometry);
  return folded_launches == 0 ? 0
                              : static_cast<double>(folded_threads) / static_cast<double>(folded_launches);
}

Kind& Kind::successor() {
  Kind* kind = this;
  while (kind->merged_into != nullptr) kind = kind->merged_into;
  return *kind;
}

Kind& Kind::part(RangeId of) {
  std::unique_ptr<Kind>& handle = parts[of];
  if (!handle) handle = std::make_unique<Kind>(Kind{.shape = shape, .merged_into = this, .range = of});
  return *handle;
}

bool Kind::opens_doubtful_range() const {
  return parts.size() > 1 && latest_part != nullptr && latest_part->in_doubt != 0 &&
         latest_part->schedule.launches == 1;
}

void Kind::review_range() {
  if (latest_part == nullptr || (needs.for_flops != 0 && !needs.for_range)) return;
  needs.for_flops = parts.size() > 1 ? needs.to_compare & latest_part->in_doubt : 0;
  needs.for_range = needs.for_flops != 0;
}

const Kind& Kind::neighbours(RangeId in) const {
  const auto found = parts.find(in);
  return found != parts.end() && found->second->last_seconds ? *found->second : *this;
}

void Kind::note_duration(RangeId in, std::size_t band, double seconds) {
  const auto found = parts.find(in);
  if (found == parts.end()) return;
  found->second->current = band;
  found->second->last_seconds = seconds;
}

std::size_t Kind::band_for(double seconds, bool probed) {
  constexpr std::size_t max_bands = 48;
  if (!bands.empty() && bands[current].probed == probed) {
    const Stats& latest = bands[current].time();
    if (latest.count == 0 || similar_duration(seconds, latest.mean())) return current;
  }
  const auto distance = [&](const Band& band) {
    return std::pair(band.probed != probed, std::abs(band.time().mean() - seconds));
  };
  const auto nearest = std::ranges::min_element(bands, {}, distance);
  if (nearest != bands.end() && nearest->probed == probed &&
      (bands.size() >= max_bands || similar_duration(seconds, nearest->time().mean()))) {
    return static_cast<std::size_t>(nearest - bands.begin());
  }
  bands.emplace_back().probed = probed;
  return bands.size() - 1;
}

// The first traced launch after a replayed one is the same work, though tracing slows the one and the
// counters the other.
bool Kind::follows_replay(double seconds) const {
  if (bands.empty() || bands[current].traced.count > 0) return false;
  const double replayed = bands[current].from_counters.mean();
  return similar_duration(
      seconds, std::clamp(seconds, replayed - counter_overhead, replayed + shape->most_tracing_overhead));
}

void Kind::add_time(double start, double seconds, RangeId in) {
  // Probes are filed later than their neighbours, and take longer, so they make no visit.
  const bool after_probes = !bands.empty() && bands[current].probed;
  std::size_t before = current;
  if (!follows_replay(seconds)) current = band_for(seconds);
  if (after_probes) before = current;
  // A duration that has moved suggests other work.
  constexpr std::uint64_t lasting = 3;
  if (bands[current].traced.count + 1 == lasting && traced_launches() > 4 * lasting) probing.rechecks = 2;
  last_seconds = seconds;
  note_duration(in, current, seconds);
  recent.add(current);
  if (const auto own = parts.find(in); own != parts.end()) own->second->recent.add(current);
  stay = current == before ? stay + 1 : 1;
  bands[current].update(in, [&](Measured& sum) {
    sum.visits += current == before ? 0 : 1;
    ++sum.launches;
    sum.traced.add(seconds);
  });
  bands[current].timeline.add(start, seconds);
}

void Kind::add_probed(double start, double seconds, const std::optional<Counts>& counts, RangeId in) {
  const std::size_t index = band_for(seconds, true);
  if (!last_seconds || bands[current].probed || needs_every_launch(*this)) {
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
  bands[index].update(in, [&](Measured& sum) {
    ++sum.launches;
    sum.traced.add(seconds);
    sum.probes.merge(sums);
  });
  bands[index].timeline.add(start, seconds);
}

Band& Kind::add_untraced(RangeId in, bool lost) {
  if (bands.empty()) bands.emplace_back();
  Band& band = bands[neighbours(in).current];
  band.update(in, [&](Measured& sum) {
    ++sum.launches;
    sum.lost += lost ? 1 : 0;
  });
  return band;
}

std::optional<double> Kind::add_between_stretches(double start, RangeId in) {
  const auto own = parts.find(in);
  RecentBands& like = own != parts.end() && !own->second->recent.empty() ? own->second->recent : recent;
  if (like.empty()) return std::nullopt;
  Band& band = bands.at(like.next());
  band.update(in, [](Measured& sum) {
    ++sum.launches;
    ++sum.untraced;
  });
  band.timeline.add(start, band.traced.mean());
  return band.traced.mean();
}

void Kind::end_untraced_batch() {
  const Stats batch = std::exchange(untraced_batch, {});
  Kind& whole = successor();
  const auto all_launches = [&] {
    double launches = 0;
    for (const Band& band : whole.bands) launches += static_cast<double>(band.launches);
    return launches;
  };
  const double before = untraced_mean ? *untraced_mean : whole.total_seconds() / all_launches();
  untraced_mean = batch.mean();
  const double gap = batch.size() * (batch.mean() - before);
  const auto is_in_range = [&](const Band& band) {
    return band.slices.empty() ? range == no_range : band.slices.contains(range);
  };
  if (const auto band = std::ranges::find_if(whole.bands, is_in_range); band != whole.bands.end())
    band->update(range, [&](Measured& sum) { sum.untraced_variance += gap * gap / 2; });
}

double Kind::add_sample(double start, Sample sample, RangeId in) {
  const Kind& near = neighbours(in);
  const double seconds = sample.seconds.value_or(near.last_seconds.value_or(0));
  // A launch alone on an idle GPU is often faster than its neighbours, and still speaks for them.
  const bool like_neighbours =
      near.last_seconds && within_factor(seconds, *near.last_seconds, 1.5, counter_overhead) && !folded;
  const std::size_t index = like_neighbours ? near.current : band_for(seconds);
  if (sample.seconds && &near == this) note_duration(in, index, seconds);
  if (!last_seconds) {
    current = index;
    last_seconds = seconds;
  }
  for (auto& [pass, tally] : sample.passes) {
    tally.seconds = seconds;
    if (pass != instruction_pass && tally.operations.max > 0) kernel().code.uses_tensor = true;
  }
  Band& band = bands[index];
  band.update(in, [&](Measured& sum) {
    if (sample.seconds) sum.from_counters.add(seconds);
    ++sum.launches;
    merge(sum.tallies, sample.passes);
  });
  band.timeline.add(start, band.time().mean());
  return band.time().mean();
}

void Kind::absorb(Kind& other) {
  for (const Band& band : other.bands) {
    const bool timed = band.time().count > 0;
    bands[timed || bands.empty() ? band_for(band.time().mean(), band.probed) : current].merge(band);
  }
  if (!last_seconds) last_seconds = other.last_seconds;
  schedule.launches += other.schedule.launches;
  schedule.last_launch = std::max(schedule.last_launch, other.schedule.last_launch);
  probing.launches += other.probing.launches;
  probing.submitted += other.probing.submitted;
  if (other.probing.last_amount) note_probed(*this, *other.probing.last_amount);
  --kernel().kinds;
  other.merged_into = this;
  other.bands = std::vector<Band>();
  other.arguments = Words();
  other.needs = {};
}

Tallies Kind::pooled() const {
  Tallies all;
  for (const Band& band : bands) merge(all, band.tallies);
  return all;
}

ProbeSums Kind::pooled_probes() const {
  ProbeSums all;
  for (const Band& band : bands) all.merge(band.probes);
  return all;
}

std::uint64_t Kind::visits() const {
  std::uint64_t sum = 0;
  for (const Band& band : bands) sum += band.visits;
  return sum;
}

std::uint64_t Kind::traced_launches() const {
  std::uint64_t sum = 0;
  for (const Band& band : bands) sum += band.traced.count;
  return sum;
}

bool Kind::is_erratic() const { return erratic(visits(), traced_launches()); }

double Kind::total_seconds() const {
  double seconds = 0;
  for (const Band& band : bands) seconds += band.time().mean() * static_cast<double>(band.launches);
  return seconds;
}

}  // namespace flopstat
