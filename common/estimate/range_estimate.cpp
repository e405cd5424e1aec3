#include "range_estimate.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/likeness.hpp"

namespace flopstat {
namespace {

void merge(WorkRecord& bucket, const WorkRecord& slice) {
  bucket.launches += slice.launches;
  bucket.lost += slice.lost;
  bucket.untraced += slice.untraced;
  bucket.time.merge(slice.time);
  bucket.visits += slice.visits;
  for (const Group group : all_of<Group>) {
    std::optional<Reading>& sum = bucket.readings[group];
    if (const auto& reading = slice.readings[group]) (sum ? *sum : sum.emplace()).merge(*reading);
  }
}

bool counted_in_full(const WorkRecord& work, Group group) {
  const auto& reading = work.readings[group];
  return reading && reading->amounts.count >= work.launches;
}

bool counts_agree(const Records& records) {
  return steady(pool(records, Group::vector).amounts) && steady(pool(records, Group::tensor).amounts);
}

// A launch group's launches in one range.
struct RangeWork {
  Records records;
  std::vector<WorkRecord> alone;  // the same, without the hops in duration that other ranges caused
  Records launch_group;           // points to those; empty unless the range's own counts are to be used
};

// All the launches that were counted did the same, and most launches took one time. Short ones scatter, so
// several counts may stand for a wider spread.
bool speaks_for_itself(const Records& range) {
  const WorkRecord* most =
      std::ranges::max(range, {}, [](const WorkRecord* work) { return work->time.count; });
  const bool is_confirmed = pool(range, Group::vector).amounts.count > 1;
  std::uint64_t alike = 0;
  for (const WorkRecord* work : range) {
    const bool is_near =
        is_confirmed && similar_duration(work->time.mean(), most->time.mean(), counter_overhead);
    if (work == most || is_near) alike += work->time.count;
  }
  return counts_agree(range) && 4 * alike >= 3 * time_of(range).count;
}

using RangeKey = std::pair<std::uint64_t, std::string_view>;  // with the launch group

std::map<RangeKey, RangeWork> work_by_range(std::span<const WorkRecord> slices) {
  std::map<std::uint64_t, Records> launch_groups;
  std::map<RangeKey, RangeWork> ranges;
  for (const WorkRecord& slice : slices) {
    launch_groups[slice.launch_group].push_back(&slice);
    ranges[{slice.launch_group, slice.range}].records.push_back(&slice);
  }
  std::set<std::uint64_t> varying;
  for (const auto& [launch_group, records] : launch_groups) {
    if (!counts_agree(records)) varying.insert(launch_group);
  }
  for (auto& [key, range] : ranges) {
    const bool one_of_several = range.records.size() < launch_groups[key.first].size();
    if (!varying.contains(key.first) || !one_of_several || !speaks_for_itself(range.records)) continue;
    for (const WorkRecord* slice : range.records) range.alone.emplace_back(*slice).visits = 0;
    for (const WorkRecord& slice : range.alone) range.launch_group.push_back(&slice);
  }
  return ranges;
}

// Launches with no time of their own share what the bucket's estimate gave them.
double seconds_of_slice(const WorkRecord& slice, const WorkRecord& bucket, double bucket_seconds) {
  const auto untimed = [](const WorkRecord& work) {
    return std::max(static_cast<double>(work.launches) - work.time.size(), 0.0);
  };
  if (untimed(bucket) == 0) return slice.time.sum;
  return slice.time.sum +
         (std::max(bucket_seconds - bucket.time.sum, 0.0) * untimed(slice) / untimed(bucket));
}

Estimate share_by_launches(Estimate estimate, const WorkRecord& slice, const WorkRecord& bucket) {
  if (slice.launches == bucket.launches) return estimate;
  const auto launches = static_cast<double>(slice.launches);
  const auto all = static_cast<double>(std::max<std::uint64_t>(bucket.launches, 1));
  estimate.counts = estimate.counts / all * launches;  // in this order, whole counts stay whole
  estimate.error *= launches / all;
  estimate.sharing_error *= launches / all;
  return estimate;
}

}  // namespace

WholeBuckets::WholeBuckets(const Profile& divided)
    : profile{.kernels = divided.kernels, .graphs = divided.graphs} {
  std::map<std::uint64_t, std::size_t> begun;
  for (const WorkRecord& work : divided.work) {
    const std::size_t next = profile.work.size();
    const std::size_t index = work.bucket ? begun.try_emplace(*work.bucket, next).first->second : next;
    bucket_of.push_back(index);
    if (index == next) {
      profile.work.push_back(work);
    } else {
      merge(profile.work[index], work);
    }
  }
}

std::vector<WorkEstimate> share_among_ranges(std::span<const WorkRecord> slices, const WholeBuckets& buckets,
                                             std::span<const WorkEstimate> estimates, bool on_shared_gpu) {
  const std::map<RangeKey, RangeWork> ranges = work_by_range(slices);
  std::vector<WorkEstimate> shares;
  shares.reserve(slices.size());
  for (const WorkRecord& slice : slices) {
    const std::size_t index = buckets.bucket_of[shares.size()];
    const WorkRecord& bucket = buckets.profile.work[index];
    const Records& own = ranges.at({slice.launch_group, slice.range}).launch_group;
    WorkEstimate& share = shares.emplace_back(estimates[index]);
    if (share.seconds) share.seconds = seconds_of_slice(slice, bucket, *share.seconds);
    // Other ranges' durations are no guide where they did other work, or where its own are a sample.
    if (const Stats time = slice.time.count > 0 ? slice.time : time_of(own);
        (!own.empty() || slice.untraced > 0) && time.count > 0)
      share.seconds = time.mean() * static_cast<double>(slice.launches);
    for (const Group group : all_of<Group>) {
      Estimate& estimate = share.groups[group];
      // A graph's nodes may have been made to add up to its total.
      const bool use_own = slice.node ? estimate.basis == Basis::exact && counted_in_full(slice, group)
                                      : pool(own, group).amounts.count > 0 ||
                                            (counted_in_full(bucket, group) && counted_in_full(slice, group));
      estimate = use_own ? estimate_bucket(slice, {own, {}, false, on_shared_gpu}, group)
                         : share_by_launches(estimate, slice, bucket);
    }
  }
  return shares;
}

}  // namespace flopstat
