#include "model/steps.hpp"

namespace flopstat {
namespace {

std::size_t launches_in(std::span<const Step> steps) {
  std::size_t launches = 0;
  for (const Step& step : steps) launches += step.end - step.first;
  return launches;
}

// To and from the host.
double copy_seconds(const LaunchLog& log, double from, double until) {
  double seconds = 0;
  for (const LaunchLog::Copy& copy : log.copies()) {
    const bool uses_bus = copy.route == Route::to_device || copy.route == Route::to_host;
    if (uses_bus && copy.start >= from && copy.start < until) seconds += copy.seconds;
  }
  return seconds;
}

}  // namespace

std::size_t Steps::advance(Phases& phases, const Occupancy& occupancy, std::size_t end) const {
  auto& [current, longest_before] = phases;
  std::vector<Step> steps;
  if (current) steps = steps_of(log_, current->marker());
  if (2 * launches_in(steps) <= log_.launches().size()) {
    const std::optional<Marker> marker = find_marker(log_, ranges_.step_entries());
    std::vector<Step> others = marker ? steps_of(log_, *marker) : std::vector<Step>();
    if (marker && 2 * launches_in(others) > 3 * launches_in(steps)) {
      if (current) current->add(log_, occupancy, steps);
      if (current && (!longest_before || current->seconds() > longest_before->seconds()))
        std::swap(longest_before, current);
      current.emplace(*marker);
      steps = std::move(others);
    }
  }
  std::erase_if(steps, [&](const Step& step) { return step.end > end; });
  if (!current || steps.empty()) return 0;
  current->add(log_, occupancy, steps);
  return steps.back().end;
}

bool Steps::can_forget_early() {
  constexpr std::size_t fewest_launches = 1U << 16U;
  constexpr std::size_t fewest_steps = 128;
  const std::size_t size = log_.launches().size();
  if (!phases_.current || has_left_its_steps_) return false;
  const Marker& marker = phases_.current->marker();
  if (size < std::max(fewest_launches, fewest_steps * marker.launches)) return false;
  has_left_its_steps_ = 2 * launches_in(steps_of(log_, marker)) <= size;
  return !has_left_its_steps_;
}

void Steps::digest() {
  log_.put_in_order();
  if (!log_.is_full() && !ranges_.is_full() && !can_forget_early()) return;
  has_left_its_steps_ = false;
  const std::size_t size = log_.launches().size();
  const Occupancy occupancy(log_);
  // Another thread's records may still come between the latest.
  const std::size_t steps_end = advance(phases_, occupancy, size - (size / 4));
  const std::size_t end = std::max(steps_end, size / 2);
  if (!first_copy_seconds_) first_copy_seconds_ = copy_seconds(log_, 0, occupancy.start_of(0));
  forgotten_.add(log_, occupancy, 0, end);
  ranges_.settle(log_, occupancy, end, ranges_.is_full());
  log_.forget_before(end);
  next_summary_ = 0;
}

const Steps::Summary& Steps::summary(double now, bool is_last) const {
  constexpr std::size_t quick_to_read = 4096;
  const std::size_t size = log_.launches().size();
  if (!is_last && size < next_summary_) return summary_;
  next_summary_ = size < quick_to_read ? 0 : 2 * size;

  const Occupancy occupancy(log_);
  Phases phases = phases_;
  advance(phases, occupancy, size);
  const auto seconds = [](const std::optional<SteadyState>& phase) { return phase ? phase->seconds() : 0; };
  const std::optional<SteadyState>& longest =
      seconds(phases.current) >= seconds(phases.longest_before) ? phases.current : phases.longest_before;
  summary_ = {.ranges = ranges_.records(log_, occupancy, now)};
  summary_.outer_copy_seconds = first_copy_seconds_.value_or(copy_seconds(log_, 0, occupancy.start_of(0))) +
                                copy_seconds(log_, occupancy.start_of(size), now);
  if (longest && longest->seconds() > 0) {
    summary_.steps = longest->record(log_);
    summary_.sums = longest->sums();
  } else {
    summary_.sums = forgotten_;
    summary_.sums.add(log_, occupancy, 0, size);
  }
  return summary_;
}

}  // namespace flopstat
