#include "live/pace.hpp"

namespace flopstat {
namespace {

constexpr double shortest_step = 0.2;
constexpr double window = 1.5;  // two writes a second apart, or one after two seconds
constexpr double longest_wait = 5;

// A pause is charged a little apart from the work that it held up, so such a step is less exact.
bool was_counting(const Progress& step) { return step.paused_seconds > 0.05 * step.seconds; }

}  // namespace

void Pace::add(GpuStanding reading) {
  // A launch after an idle time leaves that time known.
  if (std::optional<double>& until = reading.device.traced_until) until = std::max(*until, latest_.horizon());
  latest_ = std::move(reading);
  Progress step = progress_between(baseline_, latest_);
  if (step.seconds < shortest_step) return;
  baseline_ = latest_;
  steps_.push_front(std::move(step));
  std::size_t kept = 1;
  for (double seconds = steps_.front().seconds;
       kept < steps_.size() && seconds < window && !was_counting(steps_[kept]); ++kept) {
    seconds += steps_[kept].seconds;
  }
  steps_.resize(kept);
}

std::optional<double> Pace::stuck_seconds() const {
  const double seconds = latest_.seconds - latest_.horizon();
  return seconds > longest_wait ? std::optional(seconds) : std::nullopt;
}

std::optional<Progress> Pace::recent() const {
  if (steps_.empty() || stuck_seconds()) return std::nullopt;
  Progress all;
  for (const Progress& step : steps_) all.add(step);
  return all;
}

}  // namespace flopstat
