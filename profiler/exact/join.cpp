#include "exact/join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/kernel_names.hpp"
#include "common/series.hpp"
#include "exact/transfer.hpp"

namespace flopstat {
namespace {

double overlap_of(const Run& timing) {
  double busy = 0;
  double summed = 0;
  for (const Profile& profile : timing) {
    for (const DeviceRecord& device : profile.devices)
      busy = std::accumulate(device.series.busy.begin(), device.series.busy.end(), busy);
    for (const WorkRecord& work : profile.work) summed += work.time.sum;
  }
  return busy > 0 ? std::max(summed / busy, 1.0) : 1;
}

void rebuild_series(Profile& profile) {
  for (DeviceRecord& device : profile.devices) {
    Series& series = device.series;
    series = {series.bin_seconds, std::move(series.busy), std::move(series.paused), {}, {}, {}};
  }
  std::map<std::uint64_t, std::vector<WorkRecord>> records;
  for (const WorkRecord& work : profile.work) records[work.launch_group].push_back(work);
  for (const LaunchGroupRecord& launch_group : profile.launch_groups) {
    if (records[launch_group.launch_group].empty()) continue;
    const WorkRecord& work = records[launch_group.launch_group].front();
    const std::uint64_t source = work.node && !work.readings[Group::vector]
                                     ? work.node->twin.value_or(launch_group.launch_group)
                                     : launch_group.launch_group;
    add_to_series(profile.devices[work.device].series, launch_group.bins, records[source],
                  profile.kernels[work.kernel].half);
  }
}

bool has_margin(const WorkRecord* work) {
  return std::ranges::any_of(work->readings.values,
                             [](const auto& reading) { return reading && reading->margin; });
}

std::vector<std::string> notes_on(std::span<const Match> matches) {
  std::vector<std::string> notes;
  const auto note = [&](fmt::format_string<std::string> text, const auto& test) {
    std::set<std::string> symbols;
    for (const Match& match : matches) {
      if (test(match)) symbols.insert(match.symbol);
    }
    if (!symbols.empty())
      notes.push_back(
          fmt::format(text, name_list(readable_names(std::vector(symbols.begin(), symbols.end())))));
  };
  note("Sampled, not exact: the launches of {} differed between the runs, or could not all be counted.",
       [](const Match& match) { return std::ranges::any_of(match.records, has_margin); });
  note("Not counted launch by launch: {}, in CUDA graphs that could not be run node by node.",
       [](const Match& match) {
         return !match.records.empty() && match.records.front()->skip_reason == SkipReason::not_unrolled;
       });
  note("Left out: launches of {} that only a counting run made.",
       [](const Match& match) { return match.records.empty(); });
  return notes;
}

}  // namespace

void join_runs(Run& timing, const CountingRuns& counting) {
  if (timing.empty()) return;
  const std::vector<Match> matches = match_runs(timing, counting);
  const double overlap = overlap_of(timing);
  for (const Match& match : matches) transfer_counts(match, overlap);

  std::vector<std::string>& notes = timing.front().notes;
  std::ranges::move(notes_on(matches), std::back_inserter(notes));
  for (const auto& [pass, run] : counting) {
    for (const Profile& profile : run) {
      std::ranges::copy_if(profile.notes, std::back_inserter(notes),
                           [&](const std::string& note) { return std::ranges::count(notes, note) == 0; });
    }
  }
  for (Profile& profile : timing) {
    rebuild_series(profile);
    profile.launch_groups.clear();
    for (WorkRecord& work : profile.work) {
      if (work.skip_reason == SkipReason::graph) work.skip_reason = SkipReason::not_unrolled;
    }
  }
}

}  // namespace flopstat
