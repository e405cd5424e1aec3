#include "exact/matching.hpp"

#include <algorithm>
#include <set>

namespace flopstat {
namespace {

// Processes are told apart by rank alone: their ids and their GPUs change between runs.
struct Site {
  std::optional<std::int64_t> rank;
  std::string chip;
  std::string symbol;
  std::optional<Geometry> geometry;
  bool in_graph;
  auto operator<=>(const Site&) const = default;
};

using Key = std::pair<Site, std::optional<std::uint64_t>>;  // with no arguments for folded launch groups

// Calls `visit` with each work record that a hook saw, its launch group, and its key.
template <class Profiles, class Visit>
void for_each_record(Profiles& run, const Visit& visit) {
  for (auto& profile : run) {
    std::map<std::uint64_t, const LaunchGroupRecord*> launch_groups;
    for (const LaunchGroupRecord& launch_group : profile.launch_groups)
      launch_groups[launch_group.launch_group] = &launch_group;
    for (auto& work : profile.work) {
      const bool unhooked = !work.node && (work.skip_reason == SkipReason::graph ||
                                           work.skip_reason == SkipReason::legacy_launch);
      const auto launch_group = launch_groups.find(work.launch_group);
      if (unhooked || launch_group == launch_groups.end()) continue;
      const Site site{profile.process.rank, profile.devices[work.device].chip,
                      profile.kernels[work.kernel].symbol, work.geometry, work.node.has_value()};
      visit(work, *launch_group->second,
            Key{site, work.is_overflow ? std::nullopt : std::optional(launch_group->second->key)});
    }
  }
}

std::set<Key> keys_of(const Run& run) {
  std::set<Key> keys;
  for_each_record(run,
                  [&](const WorkRecord&, const LaunchGroupRecord&, const Key& key) { keys.insert(key); });
  return keys;
}

// A run that never came to a site, as on a chip without that pass, says nothing about its arguments.
std::set<Key> keys_in_every_run(const Run& timing, const CountingRuns& counting) {
  std::set<Key> shared = keys_of(timing);
  for (const auto& [pass, run] : counting) {
    const std::set<Key> keys = keys_of(run);
    std::erase_if(shared, [&](const Key& key) {
      const auto at_site = keys.lower_bound({key.first, std::nullopt});
      return at_site != keys.end() && at_site->first == key.first && !keys.contains(key);
    });
  }
  return shared;
}

void add(Side& side, const WorkRecord& work, const LaunchGroupRecord& launch_group,
         bool first_of_launch_group) {
  constexpr std::size_t many = 64;
  side.launches += work.launches;
  side.time.merge(work.time);
  if (!work.is_overflow) side.fingerprint += launch_group.key * work.launches;
  if (work.skip_reason != SkipReason::unmatched) side.skip_reason = work.skip_reason;
  if (!work.range.empty()) side.ranges[work.range].launches += work.launches;
  if (!first_of_launch_group) return;
  for (const auto& [range, counter_sums] : launch_group.by_range)
    side.ranges[range].counter_sums.merge(counter_sums);
  if (work.is_overflow) side.fingerprint += launch_group.key;
  side.argument_sets += work.is_overflow ? many : 1;
  if (launch_group.counter_sums) side.counter_sums.merge(*launch_group.counter_sums);
}

// Padding can give a launch arguments in one run that it has in no other. It is then no launch more.
bool outnumbers_timing_run(const Site& site, const std::map<Key, Match>& matches) {
  std::uint64_t timed = 0;
  std::map<std::size_t, std::uint64_t> counted;
  for (auto each = matches.lower_bound({site, std::nullopt});
       each != matches.end() && each->first.first == site; ++each) {
    timed += each->second.timed.launches;
    for (const auto& [pass, side] : each->second.counted) counted[pass] += side.launches;
  }
  return std::ranges::any_of(counted, [&](const auto& run) { return run.second > timed; });
}

}  // namespace

SumsByPass Match::sums_by_pass() const {
  SumsByPass all;
  for (const auto& [pass, side] : counted) {
    if (side.counter_sums.launches() > 0) all[pass] = side.counter_sums;
  }
  return all;
}

bool Match::may_use_tensor() const {
  const auto deduced_none = [](const WorkRecord* work) { return work->readings[Group::tensor].has_value(); };
  return !std::ranges::all_of(records, deduced_none) || main_pass(sums_by_pass()) != instruction_pass;
}

std::vector<Match> match_runs(Run& timing, const CountingRuns& counting) {
  const std::set<Key> shared = keys_in_every_run(timing, counting);
  std::map<Key, Match> matches;
  const auto match_of = [&](Key key) -> Match& {
    if (!shared.contains(key)) key.second.reset();
    const Site& site = key.first;
    return matches.try_emplace(key, Match{site.symbol, site.chip, site.in_graph, !key.second}).first->second;
  };
  std::set<const LaunchGroupRecord*> seen;
  for_each_record(timing, [&](WorkRecord& work, const LaunchGroupRecord& launch_group, const Key& key) {
    Match& match = match_of(key);
    match.records.push_back(&work);
    add(match.timed, work, launch_group, seen.insert(&launch_group).second);
  });
  for (const auto& entry : counting) {
    for_each_record(
        entry.second, [&](const WorkRecord& work, const LaunchGroupRecord& launch_group, const Key& key) {
          add(match_of(key).counted[entry.first], work, launch_group, seen.insert(&launch_group).second);
        });
  }
  std::vector<Match> list;
  list.reserve(matches.size());
  for (const auto& [key, match] : matches) {
    if (!match.records.empty() || outnumbers_timing_run(key.first, matches)) list.push_back(match);
  }
  return list;
}

}  // namespace flopstat
