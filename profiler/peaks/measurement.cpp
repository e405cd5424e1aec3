#include "peaks/measurement.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <set>

#include "common/stats.hpp"

namespace flopstat {
namespace {

using kernels::Timing;

constexpr std::size_t bursts = 7;
constexpr double burst_seconds = 0.006;  // from about 10 ms, the power limit begins to bite
// The clock stays down for a while after throttling, which would slow the next case's bursts.
constexpr double recovery_seconds = 0.5;
// A desktop takes a little of any GPU. A second compute process takes half.
constexpr double most_lost_when_alone = 0.05;

struct Sensed {
  Stats clock_hz;
  std::set<std::string> throttling;

  [[nodiscard]] std::optional<double> mean_clock() const {
    return clock_hz.count > 0 ? std::optional(clock_hz.mean()) : std::nullopt;
  }
};

// The work stays on this thread, which has the GPU.
Sensed sense_during(const Sensor& sensor, const std::function<void()>& work) {
  std::future<Sensed> reader;
  {
    std::promise<void> working;  // destroying it ends the reader's wait
    reader = std::async(std::launch::async, [&sensor, done = working.get_future()] {
      Sensed sensed;
      while (sensor && done.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) {
        const std::optional<Conditions> now = sensor();
        if (!now) break;
        sensed.clock_hz.add(now->clock_hz);
        sensed.throttling.insert(now->throttling.begin(), now->throttling.end());
      }
      return sensed;
    });
    work();
  }
  return reader.get();
}

int whole(double count) { return static_cast<int>(std::clamp(std::round(count), 1.0, 1e9)); }

}  // namespace

int rounds_for(kernels::Workload& workload, double seconds) {
  constexpr double long_enough_to_scale = 1e-3;
  constexpr int most_rounds = 1 << 27;
  workload.time({});  // loads the code
  for (int rounds = 1;; rounds *= 8) {
    const kernels::Plan plan{rounds, 1, long_enough_to_scale};
    // A hiccup in one try would leave every later run too short.
    const double taken = std::min(workload.time(plan).seconds, workload.time(plan).seconds);
    if (taken >= long_enough_to_scale) return whole(rounds * seconds / taken);
    if (rounds == most_rounds) throw std::runtime_error("it takes no time, so the work is not being done");
  }
}

Measurement measure(kernels::Workload& workload, double sustained_seconds, const Sensor& sensor) {
  const int rounds = rounds_for(workload, burst_seconds);
  const double amount = workload.amount_per_round() * rounds;

  std::array<Timing, bursts> timings;
  Sensed sensed = sense_during(sensor, [&] {
    for (Timing& timing : timings) timing = workload.time({rounds, 1, rest_seconds});
  });
  std::ranges::sort(timings, {}, &Timing::seconds);
  // The power controller dips the clock in some bursts, at times in most, so the median is not steady.
  const Timing& burst = timings[1];
  Peak peak{.burst = amount / burst.seconds,
            .spread = 1 - (burst.seconds / timings[bursts - 2].seconds),
            .clock_hz = burst.clock_hz ? burst.clock_hz : sensed.mean_clock()};

  if (sustained_seconds > 0) {
    const int runs = whole(sustained_seconds / burst.seconds);
    Timing all;
    const Sensed later = sense_during(sensor, [&] { all = workload.time({rounds, runs, 0}); });
    peak.sustained = amount * runs / all.seconds;
    peak.sustained_clock_hz = all.clock_hz ? all.clock_hz : later.mean_clock();
    sensed.throttling.insert(later.throttling.begin(), later.throttling.end());
    const bool throttled = !later.throttling.empty() || peak.sustained < 0.99 * amount / burst.seconds;
    if (throttled) workload.time({rounds, 1, recovery_seconds});
  }
  if (sensed.mean_clock()) peak.throttling.emplace(sensed.throttling.begin(), sensed.throttling.end());
  if (!workload.is_correct(rounds)) throw std::runtime_error("it computed a wrong result");

  // One long stall is a hiccup, and does not reach the result.
  std::ranges::sort(timings, {}, &Timing::lost_share);
  return {peak, timings[bursts - 2].lost_share > most_lost_when_alone};
}

}  // namespace flopstat
