#include "compare/waiting.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace flopstat {
namespace {

// A framework launches a few kernels long before its work, and goes on loading. So the work has not begun
// under the first share of the busy time, and surely has over the second. The same holds at its end.
constexpr double set_up_share = 0.005;
constexpr double under_way_share = 0.02;

struct Bin {
  double busy = 0;  // on the busiest GPU
  double paused = 0;
};

// A process's series all have the same bins.
std::vector<Bin> bins_of(const Profile& profile) {
  std::vector<Bin> bins;
  for (const DeviceRecord& device : profile.devices) {
    const Series& series = device.series;
    bins.resize(std::max({bins.size(), series.busy.size(), series.paused.size()}));
    for (std::size_t bin = 0; bin < series.busy.size(); ++bin)
      bins[bin].busy = std::max(bins[bin].busy, series.busy[bin]);
    for (std::size_t bin = 0; bin < series.paused.size(); ++bin) bins[bin].paused += series.paused[bin];
  }
  return bins;
}

}  // namespace

void ElapsedMeter::add(const Profile& profile) {
  const std::vector<Bin> bins = bins_of(profile);
  double busy = 0;
  for (const Bin& bin : bins) busy += bin.busy;
  if (busy == 0) return;
  const double width = profile.devices.front().series.bin_seconds;

  Elapsed own;
  double start = profile.process.started;
  double done = 0;
  for (const Bin& bin : bins) {
    const double before = std::exchange(done, done + (bin.busy / busy));
    if (done < set_up_share) start += width;
    if (done < set_up_share || before > 1 - set_up_share) continue;
    const double idle = std::max(width - bin.busy - bin.paused, 0.0);
    const double doubtful = before < under_way_share || done > 1 - under_way_share ? idle / 2 : 0;
    own.idle += idle - doubtful;
    own.resolution += doubtful;
    own.paused += bin.paused;
  }
  // The series runs on between the parts of a window.
  if (const std::optional<Filtering>& filtering = profile.process.filtering; filtering && filtering->window) {
    const Window& window = *filtering->window;
    own.idle = std::clamp(window.seconds - window.paused_seconds - busy, 0.0, own.idle);
    own.paused = std::min(own.paused, window.paused_seconds);
  }

  Rank& rank = ranks_[profile.process.rank];
  rank.processes.push_back({start, busy + own.idle});
  rank.sum.seconds += busy + own.idle;
  rank.sum.idle += own.idle;
  rank.sum.resolution += own.resolution;
  rank.sum.paused += own.paused;
}

Elapsed ElapsedMeter::slowest() const {
  Elapsed slowest;
  double longest_pauses = 0;
  for (const auto& [number, rank] : ranks_) {
    const double seconds = seconds_covered(rank.processes);
    const double share = seconds / rank.sum.seconds;  // under 1 if its processes ran together
    longest_pauses = std::max(longest_pauses, share * rank.sum.paused);
    if (seconds > slowest.seconds) slowest = {seconds, share * rank.sum.idle, share * rank.sum.resolution};
  }
  slowest.paused = longest_pauses;
  return slowest;
}

// docs/internals/diff.md explains the sizes below.
double measuring_noise(const Elapsed& before, const Elapsed& after, bool several_ranks) {
  constexpr double one_stall = 0.1;
  const double share_of_pauses = several_ranks ? 0.5 : 0.1;
  return std::hypot(one_stall, share_of_pauses * std::max(before.paused, after.paused),
                    std::hypot(before.resolution, after.resolution));
}

double host_noise(const Elapsed& before) { return 0.1 * before.idle; }

double start_up_noise(double seconds) { return std::max(0.5, seconds / 2); }

double copy_noise(const Transfers& before, const Transfers& after) {
  constexpr double shift_of_a_copy = 2e-6;
  return std::hypot(0.25 * before.seconds,
                    shift_of_a_copy * static_cast<double>(std::min(before.copies, after.copies)));
}

std::optional<Transfers> copies_of(const Report& report) {
  if (!report.use.routes || report.devices.empty()) return std::nullopt;
  Transfers all;
  for (const RouteUse& route : report.use.routes->values) {
    all.copies += route.transfers.copies / report.devices.size();
    all.seconds += route.transfers.seconds / static_cast<double>(report.devices.size());
  }
  return all;
}

}  // namespace flopstat
