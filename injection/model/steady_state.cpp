#include "model/steady_state.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace flopstat {
namespace {

struct StepTime {
  double seconds;  // less pauses
  double busy;
  bool is_disturbed;
};

double median(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return values.size() % 2 == 1 ? *middle : std::midpoint(*middle, *std::max_element(values.begin(), middle));
}

StepTime time_of(const Step& step, const LaunchLog& log, const Occupancy& occupancy) {
  const double start = occupancy.start_of(step.first);
  const double end = occupancy.start_of(step.end);
  const double paused = log.paused_until(end) - log.paused_until(start);
  const double busy = occupancy.busy_before(step.end) - occupancy.busy_before(step.first);
  // Counting also empties the GPU's queue, which costs more than the pause itself.
  return {std::max(end - start - paused, busy), busy, paused > 0.1 * (end - start)};
}

}  // namespace

void SteadyState::add(const LaunchLog& log, const Occupancy& occupancy, std::span<const Step> steps) {
  if (steps.empty()) return;
  std::vector<StepTime> times;
  times.reserve(steps.size());
  for (const Step& step : steps) times.push_back(time_of(step, log, occupancy));
  const auto undisturbed =
      static_cast<std::size_t>(std::ranges::count(times, false, &StepTime::is_disturbed));
  const bool can_choose = 3 * undisturbed >= times.size() || record_.seconds.count > times.size();
  std::vector<double> seconds = sample_;
  for (const StepTime& time : times) {
    if (!time.is_disturbed || !can_choose) seconds.push_back(time.seconds);
  }
  const double usual = median(std::move(seconds));
  const auto is_slow = [&](const StepTime& time) { return !time.is_disturbed && time.seconds > 3 * usual; };
  // A loader that stalls in every eighth step is part of the steady state, and a recompilation is not.
  const auto slow = static_cast<std::size_t>(std::count_if(times.begin() + 1, times.end(), is_slow));
  const bool slow_is_rare = slow <= std::max<std::size_t>(times.size() / 50, 1);

  Step unsummed{};  // measured steps in a row
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    const StepTime& time = times[index];
    // The first of a series is the end of one more.
    const double start = log.launches()[step.first].start;
    record_.steps += start == latest_end_ ? 1 : 2;
    latest_end_ = log.launches()[step.end].start;
    if (!has_warmed_up_ && time.seconds > 1.5 * usual) continue;
    if (!std::exchange(has_warmed_up_, true))
      record_.startup_seconds = std::max(start - log.paused_until(start), 0.0);
    if (is_slow(time) && slow_is_rare) {
      ++record_.slow_steps;
      record_.slow_seconds += time.seconds;
    } else if (!time.is_disturbed || !can_choose) {
      record_.seconds.add(time.seconds);
      record_.idle_seconds += time.seconds - time.busy;
      sample(time.seconds);
      if (step.first != unsummed.end) {
        sums_.add(log, occupancy, unsummed.first, unsummed.end);
        unsummed.first = step.first;
      }
      unsummed.end = step.end;
    }
  }
  sums_.add(log, occupancy, unsummed.first, unsummed.end);
}

void SteadyState::sample(double seconds) {
  constexpr std::size_t sample_size = 4096;
  random_ = (random_ * 6364136223846793005U) + 1442695040888963407U;
  if (sample_.size() < sample_size) {
    sample_.push_back(seconds);
  } else if (const std::size_t place = (random_ >> 16U) % record_.seconds.count; place < sample_size) {
    sample_[place] = seconds;
  }
}

StepsRecord SteadyState::record(const LaunchLog& log) const {
  StepsRecord record = record_;
  record.sign = marker_.sign;
  record.marker = marker_.sign == StepSign::range ? marker_.range : log.kernels()[marker_.kernel].symbol;
  if (!sample_.empty()) record.median_seconds = median(sample_);
  return record;
}

}  // namespace flopstat
