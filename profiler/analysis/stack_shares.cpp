#include "analysis/stack_shares.hpp"

#include <algorithm>
#include <cmath>

#include "common/stack_odds.hpp"

namespace flopstat {
namespace {

using Key = std::pair<std::uint64_t, std::string_view>;  // launch group and range

struct GroupWork {
  std::size_t kernel = 0;
  Figures figures;
  double first_flop = 0;   // of a launch in its first record
  bool is_uniform = true;  // each launch does the same
  bool is_overflow = false;
};

std::map<Key, const AttributionRecord*> attributions_of(const Profile& profile) {
  std::map<Key, const AttributionRecord*> all;
  for (const AttributionRecord& each : profile.attributions) all[{each.launch_group, each.range}] = &each;
  return all;
}

// The counts of launches stay whole, and keep their sum.
void share_launches(Figures& part, double from, double to) {
  for (std::uint64_t* count : {&part.launches, &part.lost, &part.untraced, &part.launches_in_calls,
                               &part.launches_from_calls, &part.launches_from_probes}) {
    const auto all = static_cast<double>(*count);
    *count = static_cast<std::uint64_t>(std::round(to * all) - std::round(from * all));
  }
}

void add_doubt(Figures& part, const Figures& whole, double share_in_doubt) {
  if (!(share_in_doubt > 0)) return;
  for (Basis& basis : part.basis.values) basis = std::min(basis, Basis::sampled);
  part.sampled = true;
  part.sharing_error +=
      share_in_doubt * (amount(whole.counts, Group::vector) + amount(whole.counts, Group::tensor));
  part.seconds_variance += std::pow(share_in_doubt * whole.seconds / 2, 2);
}

// Two standard deviations of its share of all launches. Only the drawn stacks speak for the skipped ones.
double sampling_error(const StackShare& share, const StackShare& all) {
  const double skipped = all.launches - static_cast<double>(all.sampled);
  if (skipped <= 1e-9 * all.launches) return 0;
  const double drawn = std::min(static_cast<double>(all.sampled), skipped / (stack_odds - 1));
  const double of_skipped =
      std::clamp((share.launches - static_cast<double>(share.sampled)) / skipped, 0.0, 1.0);
  // A stack that no sample showed may have had a few of them.
  const double variance = ((of_skipped * (1 - of_skipped)) + (1 / (drawn + 1))) / (drawn + 1);
  return skipped / all.launches * std::min(2 * std::sqrt(variance), 1.0);
}

void share(const GroupWork& work, const Profile& profile, std::span<const StackShare> shares,
           std::vector<StackWork>& parts) {
  StackShare all;
  for (const StackShare& each : shares) all.merge(each);
  const bool by_calls = work.is_overflow && all.flop > 0;
  double before = 0;
  for (const StackShare& each : shares) {
    const double of_launches = each.launches / all.launches;
    const double of_seconds = all.seconds > 0 ? each.seconds / all.seconds : of_launches;
    const double if_unequal = by_calls ? each.flop / all.flop : of_seconds;
    Figures part = work.figures.part(of_seconds, work.is_uniform ? of_launches : if_unequal);
    share_launches(part, before, before + of_launches);
    before += of_launches;
    double doubt = sampling_error(each, all);
    // Time is only a sign of work.
    if (shares.size() > 1 && !work.is_uniform && !by_calls) doubt += std::min(of_seconds, 1 - of_seconds) / 2;
    add_doubt(part, work.figures, doubt);
    parts.push_back({&profile.stacks[each.stack], work.kernel, std::move(part)});
  }
}

}  // namespace

std::vector<StackWork> share_among_stacks(const Process& process, std::span<const Figures> figures) {
  const Profile& profile = process.profile;
  std::map<Key, GroupWork> groups;
  for (std::size_t index = 0; index < figures.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    if (figures[index].launches == 0) continue;
    const Counts& counts = figures[index].counts;
    const double flop =
        (amount(counts, Group::vector) + amount(counts, Group::tensor)) / static_cast<double>(work.launches);
    GroupWork& group = groups[{work.launch_group, work.range}];
    if (group.figures.launches == 0) group.first_flop = flop;
    group.kernel = work.kernel;
    group.figures.merge(figures[index]);
    group.is_overflow = work.is_overflow;
    const auto& estimates = process.estimates[index].groups;
    const bool varies = !work.call && estimates[Group::vector].basis != Basis::uncounted &&
                        !estimates[Group::vector].same_each_launch;
    group.is_uniform &= !work.is_overflow && !varies && std::abs(group.first_flop - flop) <= 1e-6 * flop;
  }
  const auto attributions = attributions_of(profile);
  std::vector<StackWork> parts;
  for (auto& [key, group] : groups) {
    if (const auto found = attributions.find(key); found != attributions.end()) {
      share(group, profile, found->second->shares, parts);
    } else {
      parts.push_back({nullptr, group.kernel, std::move(group.figures)});
    }
  }
  return parts;
}

std::vector<const StackRecord*> main_stacks(const Profile& profile) {
  const auto attributions = attributions_of(profile);
  std::vector<const StackRecord*> stacks(profile.work.size());
  for (std::size_t index = 0; index < stacks.size(); ++index) {
    const auto found = attributions.find({profile.work[index].launch_group, profile.work[index].range});
    if (found == attributions.end()) continue;
    const auto weight = [](const StackShare& share) { return std::pair(share.seconds, share.launches); };
    stacks[index] = &profile.stacks[std::ranges::max(found->second->shares, {}, weight).stack];
  }
  return stacks;
}

}  // namespace flopstat
