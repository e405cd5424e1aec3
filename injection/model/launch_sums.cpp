#include "model/launch_sums.hpp"

#include <algorithm>

namespace flopstat {
namespace {

using Copies = std::span<const LaunchLog::Copy>;

// A host that is only launching takes some microseconds for each kernel, or tens of them in Python.
constexpr double shortest_stall = 1e-3;

Gap gap_of(Route route) {
  if (route == Route::to_device) return Gap::copy_to_device;
  return route == Route::to_host ? Gap::copy_to_host : Gap::other_copy;
}

// Takes from `copies` those that have ended by `end`.
void add_gap(double start, double end, Copies& copies, SourceSums& before, SourceSums& after) {
  double copied_until = start;
  double left = end - start;
  bool was_read_back = false;
  while (!copies.empty() && copies.front().start < end) {
    const LaunchLog::Copy& copy = copies.front();
    const double copy_end = copy.start + copy.seconds;
    const double exposed = std::min(copy_end, end) - std::max(copy.start, copied_until);
    if (exposed > 0) {
      (copy.route == Route::to_host ? before : after).gaps[gap_of(copy.route)].add(exposed);
      was_read_back |= copy.route == Route::to_host;
      copied_until = std::min(copy_end, end);
      left -= exposed;
    }
    if (copy_end > end) break;
    copies = copies.subspan(1);
  }
  if (left <= 0) return;
  if (left >= shortest_stall) {
    after.gaps[Gap::stall].add(left);
  } else {
    (was_read_back ? before.gaps[Gap::read_back] : after.gaps[Gap::launch]).add(left);
  }
}

}  // namespace

Occupancy::Occupancy(const LaunchLog& log) {
  places_.reserve(log.launches().size() + 1);
  double end = log.launches().empty() ? 0 : log.launches().front().start;
  double traced_end = end;
  double busy = 0;
  for (const LaunchLog::Launch& launch : log.launches()) {
    const double start = std::max(launch.start, end);
    places_.push_back({start, busy, start - end});
    double alone = launch.seconds;
    if (launch.has_start) {
      alone = std::max(launch.start + launch.seconds - std::max(launch.start, traced_end), 0.0);
      traced_end = std::max(traced_end, launch.start + launch.seconds);
    }
    end = start + alone;
    busy += alone;
  }
  places_.push_back({end, busy, 0});
}

double Occupancy::busy_until(double time) const {
  const auto later = std::ranges::upper_bound(places_, time, {}, &Place::start);
  if (later == places_.begin()) return 0;
  const Place& latest = *(later - 1);
  if (later == places_.end()) return latest.busy_before;
  return std::min(latest.busy_before + (time - latest.start), later->busy_before);
}

void LaunchSums::add(const LaunchLog& log, const Occupancy& occupancy, std::size_t first, std::size_t end) {
  by_source.resize(log.sources().size());
  const std::span launches = log.launches();
  if (first >= end) return;
  Copies copies = log.copies();
  // The one before may still be under way.
  const auto later = std::ranges::upper_bound(copies, launches[first].start, {}, &LaunchLog::Copy::start);
  copies = {later == copies.begin() ? later : later - 1, copies.end()};
  const bool has_pauses =
      log.paused_until(occupancy.start_of(end)) > log.paused_until(occupancy.start_of(first));
  for (std::size_t place = first; place < end; ++place) {
    const LaunchLog::Launch& launch = launches[place];
    SourceSums& sums = by_source[launch.source];
    sums.launches.add(launch.seconds);
    if (place + 1 == launches.size()) break;
    const LaunchLog::Launch& next = launches[place + 1];
    if (log.kernels()[log.source_of(launch).kernel].is_elementwise &&
        log.kernels()[log.source_of(next).kernel].is_elementwise)
      by_source[next.source].chained.add(std::min(launch.seconds, next.seconds));
    const double gap_end = occupancy.start_of(place + 1);
    const double gap_start = gap_end - occupancy.gap_before(place + 1);
    if (gap_start < gap_end && (!has_pauses || log.paused_until(gap_end) == log.paused_until(gap_start)))
      add_gap(gap_start, gap_end, copies, sums, by_source[next.source]);
  }
}

}  // namespace flopstat
