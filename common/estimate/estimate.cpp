#include "common/estimate.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "call_estimate.hpp"
#include "graph_estimate.hpp"
#include "probe_estimate.hpp"
#include "range_estimate.hpp"
#include "size_estimate.hpp"

namespace flopstat {
namespace {

// Of a kernel's time. A larger uncounted part leaves the kernel unknown.
constexpr double most_extrapolated = 0.1;

// Gives a kernel's rare uncounted sizes the rate of its counted ones, with all of that as error.
void extrapolate(std::span<WorkEstimate* const> kernel, Group group) {
  Counts counted;
  double counted_seconds = 0;
  double uncounted_seconds = 0;
  for (const WorkEstimate* work : kernel) {
    const Estimate& known = work->groups[group];
    if (known.extrapolated) continue;
    (known.basis == Basis::uncounted ? uncounted_seconds : counted_seconds) += work->seconds.value_or(0);
    counted += known.counts;
  }
  if (counted_seconds == 0 || uncounted_seconds > most_extrapolated * (counted_seconds + uncounted_seconds))
    return;
  for (WorkEstimate* work : kernel) {
    Estimate& unknown = work->groups[group];
    if (unknown.basis != Basis::uncounted || !work->seconds) continue;
    unknown = sampled(counted * (*work->seconds / counted_seconds), group, 1, false);
    unknown.extrapolated = true;
  }
}

void drop_phantom_halves(const KernelRecord& kernel, WorkEstimate& work) {
  if (kernel.half != HalfCode::no_arithmetic) return;
  Estimate& vector = work.groups[Group::vector];
  const double with_phantoms = amount(vector.counts, Group::vector);
  for (const Counter counter : {Counter::hadd, Counter::hmul, Counter::hfma}) vector.counts[counter] = 0;
  if (with_phantoms > 0) vector.error *= amount(vector.counts, Group::vector) / with_phantoms;
}

auto shape_of(const WorkRecord& work) {
  return std::tuple(work.kernel, work.geometry, work.call ? std::optional(work.call->shape) : std::nullopt);
}

std::vector<WorkEstimate> estimate_buckets(const Profile& profile, bool on_shared_gpu) {
  std::map<std::uint64_t, Records> launch_groups;
  std::map<decltype(shape_of({})), Records> shapes;
  for (const WorkRecord& work : profile.work) {
    launch_groups[work.launch_group].push_back(&work);
    shapes[shape_of(work)].push_back(&work);
  }

  std::vector<WorkEstimate> estimates(profile.work.size());
  std::map<std::size_t, std::vector<WorkEstimate*>> kernels;
  const Records none;
  for (std::size_t index = 0; index < profile.work.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    WorkEstimate& result = estimates[index];
    kernels[work.kernel].push_back(&result);
    const Records& launch_group = launch_groups[work.launch_group];
    const Kin kin{
        .launch_group = launch_group, .shape = shapes[shape_of(work)], .on_shared_gpu = on_shared_gpu};
    if (work.time.count > 0) result.seconds = seconds_of(work, launch_group);
    result.skip_reason = work.skip_reason;
    if (work.node) {
      estimate_node(work, kin, work.node->twin ? launch_groups[*work.node->twin] : none, result);
      guess_from_call(work, result);
    } else {
      for (const Group group : all_of<Group>) result.groups[group] = estimate_bucket(work, kin, group);
    }
  }
  estimate_from_sizes(profile, estimates);
  for (std::size_t index = 0; index < estimates.size(); ++index)
    drop_phantom_halves(profile.kernels[profile.work[index].kernel], estimates[index]);
  share_graph_totals(profile, estimates);
  for (const auto& [kernel, members] : kernels) {
    for (const Group group : all_of<Group>) extrapolate(members, group);
  }
  return estimates;
}

std::vector<WorkEstimate> estimate_from_counters(const Profile& profile, bool on_shared_gpu) {
  if (std::ranges::all_of(profile.work, [](const WorkRecord& work) { return work.range.empty(); }))
    return estimate_buckets(profile, on_shared_gpu);
  const WholeBuckets buckets(profile);
  std::vector<WorkEstimate> estimates = share_among_ranges(
      profile.work, buckets, estimate_buckets(buckets.profile, on_shared_gpu), on_shared_gpu);
  for (std::size_t index = 0; index < estimates.size(); ++index)
    drop_phantom_halves(profile.kernels[profile.work[index].kernel], estimates[index]);
  return estimates;
}

}  // namespace

std::string_view name(Basis basis) {
  constexpr std::array<std::string_view, 4> names = {"uncounted", "given", "sampled", "exact"};
  return names.at(static_cast<std::size_t>(basis));
}

std::vector<WorkEstimate> estimate_work(const Profile& profile, bool on_shared_gpu) {
  std::vector<WorkEstimate> estimates = estimate_from_counters(profile, on_shared_gpu);
  apply_probes(profile, estimates);
  apply_calls(profile, estimates);
  return estimates;
}

}  // namespace flopstat
