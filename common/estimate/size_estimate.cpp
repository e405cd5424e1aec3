#include "size_estimate.hpp"

#include <map>

#include "bucket_estimate.hpp"
#include "common/size_sample.hpp"

namespace flopstat {
namespace {

// Other arguments may change the work in ways that the sample did not meet.
constexpr double least_error = 0.02;

// Nothing for work that has another source.
std::optional<double> threads_of(const WorkRecord& work) {
  if (work.call || work.node || work.skip_reason == SkipReason::unrepeatable) return std::nullopt;
  const std::optional<double> threads = work.geometry ? threads_in(*work.geometry) : work.mean_threads;
  return threads > 0 ? threads : std::nullopt;
}

struct SizeClass {
  SizeSample sample;
  Counts sum_a_thread;
};

void estimate_group(const Profile& profile, std::span<WorkEstimate> estimates, Group group) {
  std::map<std::uint64_t, Records> counted_launch_groups;
  for (const WorkRecord& work : profile.work) {
    if (work.readings[group]) counted_launch_groups[work.launch_group].push_back(&work);
  }
  std::map<std::pair<std::size_t, int>, SizeClass> classes;
  for (const auto& [launch_group, records] : counted_launch_groups) {
    const WorkRecord& work = *records.front();
    const std::optional<double> threads = threads_of(work);
    const Reading pooled = pool(records, group);
    if (!threads || pooled.seconds <= 0) continue;
    SizeClass& like = classes[{work.kernel, size_class(*threads)}];
    like.sample.add(pooled.amounts.mean(), *threads, pooled.seconds / pooled.amounts.size());
    like.sum_a_thread += pooled.per_launch() / *threads;
  }

  for (std::size_t index = 0; index < estimates.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    const std::optional<double> threads = threads_of(work);
    if (!threads || counted_launch_groups.contains(work.launch_group) || work.time.count == 0) continue;
    const auto found = classes.find({work.kernel, size_class(*threads)});
    if (found == classes.end() || !found->second.sample.could_include(*threads, work.time.mean())) continue;
    const auto& [sample, sum_a_thread] = found->second;
    // Bytes depend on the cache, and are never more than a guide.
    const double error = group == Group::memory ? std::min(sample.relative_error(), largest_useful_error)
                                                : sample.relative_error();
    if (error > largest_useful_error) continue;
    const double all_threads = *threads * static_cast<double>(work.launches);
    const Estimate by_size =
        sampled(sum_a_thread * (all_threads / static_cast<double>(sample.size())), group,
                std::max(error, work.geometry ? least_error : least_error_of_overflow), false);
    Estimate& estimate = estimates[index].groups[group];
    if (estimate.basis == Basis::uncounted || error <= least_error) estimate = by_size;
  }
}

}  // namespace

void estimate_from_sizes(const Profile& profile, std::span<WorkEstimate> estimates) {
  for (const Group group : all_of<Group>) estimate_group(profile, estimates, group);
}

}  // namespace flopstat
