#include "exact/sharing.hpp"

#include <algorithm>
#include <cmath>

namespace flopstat {
namespace {

bool counted_as_timed(const Match& match, const std::string& range) {
  if (range.empty()) return false;
  const std::uint64_t timed = match.timed.ranges.at(range).launches;
  return std::ranges::all_of(match.counted, [&](const auto& run) {
    const Side& side = run.second;
    const auto found = side.ranges.find(range);
    return side.counter_sums.launches() == 0 ||
           (found != side.ranges.end() && found->second.launches == timed &&
            found->second.counter_sums.operations.count == timed);
  });
}

}  // namespace

void share_out(const std::vector<WorkRecord*>& records, const Reading& total, Group group, bool steady) {
  const bool by_time = !steady && std::ranges::all_of(records, [](auto* work) { return work->time.sum > 0; });
  const auto seconds = [](const WorkRecord& work) {
    return work.time.mean() * static_cast<double>(work.launches);
  };
  const auto weight = [&](const WorkRecord& work) {
    return by_time ? seconds(work) : static_cast<double>(work.launches);
  };
  double all = 0;
  for (const WorkRecord* work : records) all += weight(*work);
  double so_far = 0;
  Counts given;
  for (WorkRecord* work : records) {
    so_far += weight(*work);
    Reading share{.seconds = seconds(*work), .margin = total.margin};
    for (const Counter counter : all_of<Counter>) {
      share.counts[counter] = std::round(total.counts[counter] * (so_far / all)) - given[counter];
    }
    given += share.counts;
    // The record's launches are taken to scatter about their mean as all of them do.
    const auto launches = static_cast<double>(work->launches);
    const double sum = amount(share.counts, group);
    const Stats& seen = total.amounts;
    const double scale = seen.sum > 0 ? sum / launches / seen.mean() : 0;
    share.amounts = {work->launches, sum, seen.spread * scale * scale * launches / seen.size(),
                     seen.min * scale, seen.max * scale};
    if (!std::isfinite(sum) || seen.count == 0) share.amounts = {.count = work->launches};
    work->readings[group] = share;
  }
}

std::vector<Match> divide_by_range(const Match& match) {
  std::map<std::string, std::vector<WorkRecord*>> ranges;
  Match rest;
  // NOLINTNEXTLINE(misc-const-correctness): the lists hold it as it is
  for (WorkRecord* work : match.records) {
    std::vector<WorkRecord*>& records =
        counted_as_timed(match, work->range) ? ranges[work->range] : rest.records;
    records.push_back(work);
  }
  std::vector<Match> parts;
  for (const auto& [range, records] : ranges) {
    Match& part = parts.emplace_back(Match{.records = records});
    part.timed.launches = match.timed.ranges.at(range).launches;
    for (const auto& [pass, side] : match.counted) {
      if (side.counter_sums.launches() > 0)
        part.counted[pass].counter_sums = side.ranges.at(range).counter_sums;
    }
  }
  parts.push_back(std::move(rest));
  return parts;
}

}  // namespace flopstat
