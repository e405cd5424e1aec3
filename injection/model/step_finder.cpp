#include "model/step_finder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>
#include <tuple>

namespace flopstat {
namespace {

using Places = std::vector<std::uint32_t>;  // in the log

constexpr std::size_t fewest_steps = 4;

struct Candidate {
  Marker marker;
  Places marks;
  // Of the steps that fit.
  std::size_t steps = 0;
  std::size_t launches = 0;
  double seconds = 0;

  [[nodiscard]] std::size_t span() const { return marks.back() - marks.front(); }
  [[nodiscard]] bool is_regular() const {
    return steps >= fewest_steps && 5 * steps >= 4 * (marks.size() - 1);
  }
};

Places marks_among(const Places& places, const Marker& marker) {
  Places marks;
  std::size_t returns = 0;
  for (std::size_t index = 0; index < places.size(); ++index) {
    const bool has_returned = index == 0 || places[index] - places[index - 1] >= marker.absence;
    if (has_returned && returns++ % marker.every == 0) marks.push_back(places[index]);
  }
  return marks;
}

// Those that clearly divide a kernel's shorter absences from its longer ones.
std::vector<std::size_t> telling_absences(const Places& places) {
  struct Bounds {
    std::uint32_t shortest = UINT32_MAX;
    std::uint32_t longest = 0;
  };
  std::array<Bounds, 33> by_bits;
  for (std::size_t index = 1; index < places.size(); ++index) {
    const std::uint32_t absence = places[index] - places[index - 1];
    Bounds& bounds = by_bits[static_cast<std::size_t>(std::bit_width(absence))];
    bounds = {std::min(bounds.shortest, absence), std::max(bounds.longest, absence)};
  }
  std::vector<std::size_t> absences;
  std::size_t shorter = 0;
  for (const auto [shortest, longest] : by_bits) {
    if (longest == 0) continue;
    if (2 * std::size_t{shortest} >= 3 * shorter)
      absences.push_back(static_cast<std::size_t>(std::sqrt(static_cast<double>(shorter * shortest))) + 1);
    shorter = longest;
  }
  return absences;
}

class Finder {
 public:
  explicit Finder(const LaunchLog& log) : log_(log), places_(log.kernels().size()), until_(1) {
    until_.reserve(log.launches().size() + 1);
    for (const LaunchLog::Launch& launch : log.launches()) {
      places_[log.source_of(launch).kernel].push_back(static_cast<std::uint32_t>(until_.size() - 1));
      until_.push_back(until_.back() + launch.seconds);
    }
  }

  // The host enters a range well before its kernels run, so the range only tells how many steps there are.
  [[nodiscard]] std::optional<Marker> by_range(const std::string& range, std::size_t entries) const {
    std::optional<Candidate> best;
    for (std::uint32_t kernel = 0; kernel < places_.size(); ++kernel) {
      Places places = places_[kernel];
      std::erase_if(places, [&](std::size_t place) { return source_at(place).range == no_range; });
      for (const std::size_t absence : telling_absences(places)) {
        Marker marker{.kernel = kernel, .absence = absence, .sign = StepSign::range, .range = range};
        const std::size_t returns = marks_among(places, marker).size();
        marker.every = (returns + (entries / 2)) / entries;
        const std::size_t expected = marker.every * entries;
        const std::size_t unfinished = marker.every + (expected / 50);
        if (marker.every == 0 || returns > expected + (expected / 50) || returns + unfinished < expected)
          continue;
        Candidate candidate = measure(marker, places);
        if (!candidate.is_regular()) continue;
        if (!best ||
            std::pair(candidate.launches, best->marker.every) > std::pair(best->launches, marker.every))
          best = std::move(candidate);
      }
    }
    return best && is_much(*best) ? std::optional(best->marker) : std::nullopt;
  }

  [[nodiscard]] std::optional<Marker> by_kernels() const {
    std::vector<Candidate> candidates;
    for (std::uint32_t kernel = 0; kernel < places_.size(); ++kernel) {
      if (places_[kernel].size() <= fewest_steps) continue;
      for (const std::size_t absence : telling_absences(places_[kernel])) {
        Candidate candidate = measure({.kernel = kernel, .absence = absence}, places_[kernel]);
        if (candidate.is_regular()) candidates.push_back(std::move(candidate));
      }
    }
    if (std::optional<Marker> marker = named(candidates, StepSign::optimizer)) return marker;
    // These would be the micro-batches or layers of too few steps.
    std::erase_if(candidates, [&](const Candidate& each) { return spans_an_optimizer(each); });
    if (std::optional<Marker> marker = named(candidates, StepSign::token)) return marker;
    return outermost(std::move(candidates));
  }

 private:
  [[nodiscard]] const LaunchLog::Source& source_at(std::size_t place) const {
    return log_.source_of(log_.launches()[place]);
  }

  [[nodiscard]] Candidate measure(const Marker& marker, const Places& places) const {
    Candidate candidate{marker, marks_among(places, marker)};
    const Places& marks = candidate.marks;
    if (marks.size() <= fewest_steps) return candidate;
    Places lengths(marks.size());
    std::adjacent_difference(marks.begin(), marks.end(), lengths.begin());
    const auto middle = lengths.begin() + static_cast<std::ptrdiff_t>((lengths.size() + 1) / 2);
    std::nth_element(lengths.begin() + 1, middle, lengths.end());
    candidate.marker.launches = *middle;
    for (std::size_t index = 1; index < marks.size(); ++index) {
      if (!candidate.marker.fits(marks[index] - marks[index - 1])) continue;
      ++candidate.steps;
      candidate.launches += marks[index] - marks[index - 1];
      candidate.seconds += until_[marks[index]] - until_[marks[index - 1]];
    }
    return candidate;
  }

  // Autotuning can take most of the time before the first step.
  [[nodiscard]] bool is_much(const Candidate& candidate) const {
    return candidate.seconds >= until_.back() / 5;
  }

  // The shortest that holds most of the work. Longer ones are epochs, or requests.
  [[nodiscard]] std::optional<Marker> named(const std::vector<Candidate>& candidates, StepSign sign) const {
    constexpr std::size_t more_than_a_burst = 4;
    auto theirs = candidates | std::views::filter([&](const Candidate& each) {
                    return log_.kernels()[each.marker.kernel].sign == sign &&
                           each.marker.launches >= more_than_a_burst && is_much(each);
                  });
    if (theirs.empty()) return std::nullopt;
    const double most = std::ranges::max_element(theirs, {}, &Candidate::seconds)->seconds;
    Marker marker = std::ranges::max_element(theirs, {}, [&](const Candidate& each) {
                      return std::tuple(each.seconds > most / 2, each.steps, each.launches);
                    })->marker;
    marker.sign = sign;
    return marker;
  }

  [[nodiscard]] bool spans_an_optimizer(const Candidate& candidate) const {
    for (std::size_t kernel = 0; kernel < places_.size(); ++kernel) {
      if (log_.kernels()[kernel].sign != StepSign::optimizer || kernel == candidate.marker.kernel) continue;
      const auto next = std::ranges::lower_bound(places_[kernel], candidate.marks.front());
      if (next != places_[kernel].end() && *next < candidate.marks.back()) return true;
    }
    return false;
  }

  // The longest, unless it adds next to nothing to a shorter one, as a log line in every tenth step does.
  [[nodiscard]] std::optional<Marker> outermost(std::vector<Candidate> candidates) const {
    constexpr std::size_t fewest_launches = 16;
    std::erase_if(candidates, [&](const Candidate& each) {
      const double spanned = until_[each.marks.back()] - until_[each.marks.front()];
      return each.launches < fewest_launches || each.seconds < 0.9 * spanned ||
             each.seconds < until_.back() * 2 / 3;
    });
    if (candidates.empty()) return std::nullopt;
    std::ranges::stable_sort(candidates, std::greater{}, [](const Candidate& each) {
      return std::pair(each.marker.launches, each.steps);
    });
    const Candidate* chosen = &candidates.front();
    for (const Candidate& inner : candidates) {
      if (3 * inner.marker.launches <= 2 * chosen->marker.launches && explains_nearly_all(inner))
        chosen = &inner;
    }
    return is_stationary(*chosen) ? std::optional(chosen->marker) : std::nullopt;
  }

  [[nodiscard]] bool explains_nearly_all(const Candidate& candidate) const {
    const std::size_t usual = (candidate.marks.size() - 1) * candidate.marker.launches;
    std::size_t of_rarer_kernels = 0;
    for (const Places& places : places_) {
      const auto launches =
          static_cast<std::size_t>(std::ranges::lower_bound(places, candidate.marks.back()) -
                                   std::ranges::lower_bound(places, candidate.marks.front()));
      if (10 * launches < 9 * candidate.steps) of_rarer_kernels += launches;
    }
    const std::size_t allowed = candidate.span() / 200;
    return usual + allowed >= candidate.span() && of_rarer_kernels <= allowed;
  }

  // Its two halves spend their time alike. Those of a sweep over sizes or configurations do not.
  [[nodiscard]] bool is_stationary(const Candidate& candidate) const {
    const Places& marks = candidate.marks;
    const std::size_t half = (marks.size() - 1) / 2;
    std::vector<std::array<double, 2>> by_source(log_.sources().size());
    for (const std::size_t side : {0U, 1U}) {
      const std::size_t first = marks.size() - 1 - ((2 - side) * half);
      for (std::size_t place = marks[first]; place < marks[first + half]; ++place)
        by_source[log_.launches()[place].source][side] += log_.launches()[place].seconds;
    }
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::array<double, 2>> by_variant;
    for (std::size_t index = 0; index < by_source.size(); ++index) {
      const LaunchLog::Source& source = log_.sources()[index];
      const std::uint32_t shared = source.launch_group->shape->geometry.value_or(Geometry{}).shared_bytes;
      for (const std::size_t side : {0U, 1U})
        by_variant[{source.kernel, shared}][side] += by_source[index][side];
    }
    double common = 0;
    double either = 0;
    for (const auto& [variant, halves] : by_variant) {
      common += std::ranges::min(halves);
      either += std::ranges::max(halves);
    }
    return common >= either * 2 / 3;
  }

  const LaunchLog& log_;
  std::vector<Places> places_;  // by kernel
  std::vector<double> until_;   // the kernels' seconds before each launch
};

}  // namespace

// Libraries choose other kernels for other shapes. Only the program's own word allows for more than that.
bool Marker::fits(std::size_t launches_of_a_step) const {
  const auto [fewer, more] = std::minmax(launches, launches_of_a_step);
  return sign == StepSign::range ? more <= 4 * fewer : 4 * more <= 5 * fewer;
}

std::optional<Marker> find_marker(const LaunchLog& log, const std::map<std::string, std::size_t>& entries) {
  const Finder finder(log);
  std::multimap<std::size_t, std::string> rarest_first;
  for (const auto& [range, times] : entries) {
    if (times > fewest_steps) rarest_first.emplace(times, range);
  }
  constexpr int most_tried = 4;
  for (const auto& [times, range] : rarest_first | std::views::take(most_tried)) {
    if (std::optional<Marker> marker = finder.by_range(range, times)) return marker;
  }
  return finder.by_kernels();
}

std::vector<Step> steps_of(const LaunchLog& log, const Marker& marker) {
  Places places;
  const std::span launches = log.launches();
  for (std::uint32_t place = 0; place < launches.size(); ++place) {
    const LaunchLog::Source& source = log.source_of(launches[place]);
    if (source.kernel == marker.kernel && (marker.sign != StepSign::range || source.range != no_range))
      places.push_back(place);
  }
  const Places marks = marks_among(places, marker);
  std::vector<Step> steps;
  for (std::size_t index = 1; index < marks.size(); ++index) {
    if (marker.fits(marks[index] - marks[index - 1])) steps.push_back({marks[index - 1], marks[index]});
  }
  return steps;
}

}  // namespace flopstat
