#include "policy/kind.hpp"

#include <algorithm>
#include <cmath>

#include "flopstat/likeness.hpp"

namespace flopstat {

void Band::merge(const Band& other) {
  launches += other.launches;
  lost += other.lost;
  visits += other.visits;
  traced.merge(other.traced);
  from_counters.merge(other.from_counters);
  flopstat::merge(tallies, other.tallies);
  timeline.merge(other.timeline);
}

Kind& Kind::successor() {
  Kind* kind = this;
  while (kind->merged_into != nullptr) kind = kind->merged_into;
  return *kind;
}

std::size_t Kind::band_for(double seconds) {
  constexpr std::size_t max_bands = 48;
  if (!bands.empty()) {
    const Stats& latest = bands[current].time();
    if (latest.count == 0 || similar_duration(seconds, latest.mean())) return current;
    const auto distance = [&](const Band& band) { return std::abs(band.time().mean() - seconds); };
    const auto nearest = std::ranges::min_element(bands, {}, distance);
    if (bands.size() == max_bands || similar_duration(seconds, nearest->time().mean())) {
      return static_cast<std::size_t>(nearest - bands.begin());
    }
  }
  bands.emplace_back();
  return bands.size() - 1;
}

void Kind::add_time(double start, double seconds) {
  // The first traced launch after a replayed one is the same work, even if tracing has slowed it.
  const bool follows_replay = !bands.empty() && bands[current].traced.count == 0;
  const double replayed = follows_replay ? bands[current].from_counters.mean() : 0;
  const std::size_t before = current;
  current = band_for(follows_replay ? std::clamp(replayed, seconds - shape->most_tracing_overhead, seconds)
                                    : seconds);
  last_seconds = seconds;
  Band& band = bands[current];
  stay = current == before ? stay + 1 : 1;
  band.visits += current == before ? 0 : 1;
  ++band.launches;
  band.traced.add(seconds);
  band.timeline.add(start, seconds);
}

Band& Kind::add_untraced() {
  if (bands.empty()) bands.emplace_back();
  ++bands[current].launches;
  return bands[current];
}

double Kind::add_sample(double start, Sample sample) {
  const double seconds = sample.seconds.value_or(last_seconds.value_or(0));
  // A launch alone on an idle GPU is often faster than its neighbours, and still speaks for them.
  const bool like_neighbours = last_seconds && within_factor(seconds, *last_seconds, 1.5) && !folded;
  const std::size_t index = like_neighbours ? current : band_for(seconds);
  Band& band = bands[index];
  if (sample.seconds) band.from_counters.add(seconds);
  if (!last_seconds) {
    current = index;
    last_seconds = seconds;
  }
  for (auto& [pass, tally] : sample.passes) {
    tally.seconds = seconds;
    if (pass != instruction_pass && tally.operations.max > 0) kernel().code.uses_tensor = true;
  }
  ++band.launches;
  merge(band.tallies, sample.passes);
  band.timeline.add(start, band.time().mean());
  return band.time().mean();
}

void Kind::absorb(Kind& other) {
  for (const Band& band : other.bands) {
    const bool timed = band.time().count > 0;
    bands[timed || bands.empty() ? band_for(band.time().mean()) : current].merge(band);
  }
  if (!last_seconds) last_seconds = other.last_seconds;
  schedule.launches += other.schedule.launches;
  schedule.last_launch = std::max(schedule.last_launch, other.schedule.last_launch);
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
