#include "analysis/job_time.hpp"

#include <algorithm>
#include <numeric>

namespace flopstat {
namespace {

// The series holds traced times, so it loses the share of them that was tracing's overhead.
double share_without_overhead(const Profile& profile) {
  double kept = 0;
  double removed = 0;
  for (const WorkRecord& work : profile.work) {
    kept += work.time.sum;
    removed += work.overhead_removed * work.time.size();
  }
  return removed > 0 ? kept / (kept + removed) : 1;
}

// Processes that overlap are one stretch, which takes the longest of their pauses.
JobTime time_of_host(std::vector<JobClock::Life> lives) {
  std::ranges::sort(lives, {}, &JobClock::Life::started);
  JobTime time;
  for (auto life = lives.begin(); life != lives.end();) {
    JobClock::Life stretch = *life;
    for (++life; life != lives.end() && life->started - stretch.started <= stretch.seconds; ++life) {
      stretch.seconds = std::max(stretch.seconds, life->started - stretch.started + life->seconds);
      stretch.paused_seconds = std::max(stretch.paused_seconds, life->paused_seconds);
    }
    time.run_seconds += std::max(stretch.seconds - stretch.paused_seconds, 0.0);
    time.paused_seconds += stretch.paused_seconds;
  }
  return time;
}

// The seconds by which the processes' busy times add up to more than the time that passed. Bins hide any
// overlap short of that.
double overlap_of(const std::vector<JobClock::Use>& uses) {
  if (uses.size() == 1) return 0;
  std::vector<std::pair<double, double>> changes;  // of the load, by time
  for (const JobClock::Use& use : uses) {
    for (std::size_t bin = 0; use.bin_seconds > 0 && bin < use.busy.size(); ++bin) {
      const double start = use.started - uses.front().started + (static_cast<double>(bin) * use.bin_seconds);
      const double load = std::min(use.busy[bin] / use.bin_seconds, 1.0);
      changes.emplace_back(start, load);
      changes.emplace_back(start + use.bin_seconds, -load);
    }
  }
  std::ranges::sort(changes);
  double overlap = 0;
  double load = 0;
  double since = 0;
  for (const auto& [time, change] : changes) {
    if (load > 1) overlap += (load - 1) * (time - since);
    load += change;
    since = time;
  }
  return overlap;
}

}  // namespace

void JobClock::add(const Profile& profile) {
  const ProcessRecord& process = profile.process;
  lives_by_host_[process.host].push_back({process.started, process.seconds, process.paused_seconds});
  const double share = share_without_overhead(profile);
  for (const DeviceRecord& device : profile.devices) {
    Use use{process.started, device.series.bin_seconds, device.series.busy, 0};
    for (double& seconds : use.busy) seconds *= share;
    use.busy_seconds = std::accumulate(use.busy.begin(), use.busy.end(), 0.0);
    uses_by_gpu_[{process.host, device.uuid}].push_back(std::move(use));
  }
}

JobTime JobClock::total() const {
  constexpr double notable_overlap = 0.02;
  JobTime time;
  for (const auto& [host, lives] : lives_by_host_) {
    const JobTime own = time_of_host(lives);
    time.run_seconds = std::max(time.run_seconds, own.run_seconds);
    time.paused_seconds = std::max(time.paused_seconds, own.paused_seconds);
  }
  for (const auto& [gpu, uses] : uses_by_gpu_) {
    double busy = 0;
    for (const Use& use : uses) busy += use.busy_seconds;
    const double overlap = overlap_of(uses);
    time.busy_seconds += busy - overlap;
    time.gpu_was_shared |= overlap > notable_overlap * busy;
  }
  return time;
}

}  // namespace flopstat
