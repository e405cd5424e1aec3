#include "model/ignored_arguments.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "common/likeness.hpp"
#include "model/hash.hpp"

namespace flopstat {
namespace {

// Equal counts are strong evidence. Equal durations are weak, but free, and all that a launch group seen once
// can give.
constexpr std::size_t equal_counts_needed = 3;
constexpr std::size_t equal_durations_needed = 16;

enum class Likeness : std::uint8_t { different, unknown, same_duration, same_counts };

struct Evidence {
  LaunchGroup* launch_group;
  SumsByPass sums_by_pass;
};

Likeness compare(const Evidence& one, const Evidence& other) {
  // A tensor kernel's vector count can stay put while its work changes, so only its tensor count is proof.
  const bool uses_tensor = one.launch_group->kernel().code.uses_tensor;
  bool same_counts = false;
  for (const auto& [pass, counter_sums] : one.sums_by_pass) {
    const auto match = other.sums_by_pass.find(pass);
    if (match == other.sums_by_pass.end()) continue;
    if (counter_sums.operations.mean() != match->second.operations.mean()) return Likeness::different;
    same_counts |=
        uses_tensor ? pass != instruction_pass && counter_sums.operations.max > 0 : pass == instruction_pass;
  }
  if (const auto mine = one.launch_group->probing.repeated, theirs = other.launch_group->probing.repeated;
      mine && theirs) {
    const bool agree = repeats({.min = std::min(*mine, *theirs), .max = std::max(*mine, *theirs)});
    if (!agree) return Likeness::different;
    same_counts |= *mine == *theirs;
  }
  const std::optional<double> seconds = one.launch_group->last_seconds;
  const std::optional<double> other_seconds = other.launch_group->last_seconds;
  if (!seconds || !other_seconds) return Likeness::unknown;
  if (similar_duration(*seconds, *other_seconds, same_counts ? counter_overhead : trace_jitter)) {
    return same_counts ? Likeness::same_counts : Likeness::same_duration;
  }
  return within_factor(*seconds, *other_seconds, 1.5, counter_overhead) ? Likeness::unknown
                                                                        : Likeness::different;
}

// The launch groups that did the same work as `pivot`, or none if they are too few to learn from.
std::vector<const LaunchGroup*> twins_of(const Evidence& pivot, const std::vector<Evidence>& all) {
  std::vector<const LaunchGroup*> by_counts;
  std::vector<const LaunchGroup*> by_duration;
  for (const Evidence& other : all) {
    const Likeness likeness = compare(pivot, other);
    if (likeness == Likeness::same_counts) by_counts.push_back(other.launch_group);
    if (likeness >= Likeness::same_duration) by_duration.push_back(other.launch_group);
  }
  if (by_duration.size() >= equal_durations_needed) return by_duration;
  if (by_counts.size() >= equal_counts_needed) return by_counts;
  return {};
}

std::vector<std::uint32_t> ignored_with(const LaunchGroup& pivot,
                                        const std::vector<const LaunchGroup*>& twins) {
  std::set<std::uint32_t> ignored(pivot.shape->ignored.begin(), pivot.shape->ignored.end());
  for (const LaunchGroup* twin : twins) {
    for (std::uint32_t word = 0; word < std::min(pivot.arguments.size(), twin->arguments.size()); ++word) {
      if (pivot.arguments[word] != twin->arguments[word]) ignored.insert(word);
    }
  }
  return {ignored.begin(), ignored.end()};
}

// Brief launches of a few sizes take equally long, so their sizes look like noise. These words have few
// values among the twins, and another in a launch group that did other work.
std::set<std::uint32_t> likely_sizes(const Evidence& pivot, const std::vector<const LaunchGroup*>& twins,
                                     const std::vector<Evidence>& all, std::span<const std::uint32_t> words) {
  constexpr std::size_t few = 4;
  const auto value_in = [](const LaunchGroup* launch_group, std::uint32_t word) {
    return word < launch_group->arguments.size() ? launch_group->arguments[word] : 0;
  };
  std::vector<const LaunchGroup*> others;
  for (const Evidence& other : all) {
    if (compare(pivot, other) == Likeness::different) others.push_back(other.launch_group);
  }
  std::set<std::uint32_t> sizes;
  std::vector<std::uint32_t> values;
  for (const std::uint32_t word : words) {
    const auto is_new = [&](const LaunchGroup* each) {
      return std::ranges::find(values, value_in(each, word)) == values.end();
    };
    values.clear();
    for (const LaunchGroup* twin : twins) {
      if (values.size() <= few && is_new(twin)) values.push_back(value_in(twin, word));
    }
    if (values.size() <= few && std::ranges::any_of(others, is_new)) sizes.insert(word);
  }
  return sizes;
}

bool merges_different_work(const std::vector<Evidence>& all, std::span<const std::uint32_t> ignored) {
  std::unordered_map<std::uint64_t, std::vector<const Evidence*>> groups;
  for (const Evidence& evidence : all) {
    Words arguments = evidence.launch_group->arguments;
    auto& group = groups[key_of(arguments, ignored)];
    const auto differs = [&](const Evidence* other) {
      return compare(evidence, *other) == Likeness::different;
    };
    if (std::ranges::any_of(group, differs)) return true;
    group.push_back(&evidence);
  }
  return false;
}

void adopt(Shape& shape, std::vector<std::uint32_t> ignored, const std::vector<Evidence>& all) {
  shape.ignored = std::move(ignored);
  shape.launch_groups.clear();
  for (const Evidence& evidence : all) {
    LaunchGroup& launch_group = *evidence.launch_group;
    const auto [slot, added] =
        shape.launch_groups.try_emplace(key_of(launch_group.arguments, shape.ignored), &launch_group);
    if (!added) slot->second->absorb(launch_group);
  }
}

bool work_varies(const LaunchGroup& launch_group) {
  const SumsByPass sums_by_pass = launch_group.pooled();
  const auto main = sums_by_pass.find(main_pass(sums_by_pass));
  return launch_group.probing.must_agree > 0 ||
         (main != sums_by_pass.end() && !steady(main->second.operations));
}

}  // namespace

std::uint64_t key_of(Words& arguments, std::span<const std::uint32_t> ignored) {
  for (const std::uint32_t word : ignored) {
    if (word < arguments.size()) arguments[word] = 0;
  }
  return hash_bytes(std::as_bytes(std::span(arguments)));
}

void review_ignored_arguments(LaunchGroup& launch_group) {
  Shape& shape = *launch_group.shape;
  if (!shape.learning || launch_group.is_overflow) return;
  if (!shape.ignored.empty() && work_varies(launch_group)) {
    // The merged launch groups keep what they have gathered, but no later launch joins them.
    shape.ignored.clear();
    shape.launch_groups.clear();
    shape.learning = false;
    return;
  }
  if (shape.launch_groups.size() < equal_counts_needed) return;

  std::vector<Evidence> all;
  all.reserve(shape.launch_groups.size());
  for (const auto& [key, member] : shape.launch_groups) all.push_back({member, member->pooled()});
  // The busiest launch group survives a merge, with what the sampler knows about it.
  std::ranges::stable_sort(all, std::greater{},
                           [](const Evidence& each) { return each.launch_group->schedule.launches; });

  const Evidence pivot{&launch_group, launch_group.pooled()};
  const std::vector<const LaunchGroup*> twins = twins_of(pivot, all);
  if (twins.empty()) return;
  std::vector<std::uint32_t> ignored = ignored_with(launch_group, twins);
  if (merges_different_work(all, ignored)) {
    // Noise can look like a size too, so this is only tried where no FLOP is at stake.
    if (launch_group.kernel().probing.state != KernelProbing::State::no_arithmetic) return;
    const std::set<std::uint32_t> sizes = likely_sizes(pivot, twins, all, ignored);
    std::erase_if(ignored, [&](std::uint32_t word) { return sizes.contains(word); });
    if (merges_different_work(all, ignored)) return;
  }
  adopt(shape, std::move(ignored), all);
}

}  // namespace flopstat
