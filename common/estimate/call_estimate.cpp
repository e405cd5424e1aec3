#include "call_estimate.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace flopstat {
namespace {

struct Member {
  const WorkRecord* work;
  const CallRecord* call;
  WorkEstimate* estimate;

  [[nodiscard]] bool counted(Group group) const {
    const Estimate& part = estimate->groups[group];
    // Where sizes were folded, one launch says little of another.
    if (call->shape.routine.empty()) return part.basis == Basis::exact;
    return part.basis != Basis::uncounted && !part.extrapolated;
  }
  [[nodiscard]] double executed(Group group) const {
    return counted(group) ? amount(estimate->groups[group].counts, group) : 0;
  }
  // Tensor operations are nearly all that a kernel with any does.
  [[nodiscard]] bool has_counts() const {
    return executed(Group::tensor) > 0 || (counted(Group::tensor) && counted(Group::vector));
  }
  [[nodiscard]] double asked(double CallRecord::* each) const {
    return call->*each * static_cast<double>(work->launches);
  }
};

void take_flops_from_call(const Member& member, const UsefulWork& useful, bool rough) {
  for (const Group group : {Group::vector, Group::tensor}) {
    const Counts counts = only(counts_for(useful.precision, useful.flop), group);
    member.estimate->groups[group] = {.basis = rough ? Basis::sampled : Basis::exact,
                                      .counts = counts,
                                      .sharing_error = rough ? amount(counts, group) : 0,
                                      .same_each_launch = !member.call->shared};
  }
}

// The members' sum is known. Their counts say who did how much, or else their times do.
void share_out(std::span<const Member> members) {
  const bool counted = std::ranges::all_of(members, &Member::has_counts);
  const bool timed =
      std::ranges::all_of(members, [](const Member& each) { return each.estimate->seconds > 0; });
  const auto weight = [&](const Member& each) {
    if (counted) return each.executed(Group::vector) + each.executed(Group::tensor);
    return timed ? each.estimate->seconds.value_or(0) : static_cast<double>(each.work->launches);
  };
  UsefulWork all;
  double weights = 0;
  bool one_row = true;
  for (const Member& member : members) {
    all.flop += member.asked(&CallRecord::flop);
    all.read_bytes += member.asked(&CallRecord::read_bytes);
    all.written_bytes += member.asked(&CallRecord::written_bytes);
    weights += weight(member);
    one_row &=
        member.work->kernel == members[0].work->kernel && member.work->geometry == members[0].work->geometry;
  }
  std::vector<double> shares;
  for (const Member& member : members)
    shares.push_back(weights > 0 ? weight(member) / weights : 1 / static_cast<double>(members.size()));

  for (auto share = shares.begin(); const Member& member : members) {
    WorkEstimate& estimate = *member.estimate;
    const UsefulWork useful{member.call->precision, *share * all.flop, *share * all.read_bytes,
                            *share * all.written_bytes};
    ++share;
    estimate.useful = useful;
    estimate.from_call = !counted || !member.counted(Group::vector);
    if (!counted) take_flops_from_call(member, useful, !one_row);
    if (!member.counted(Group::vector)) estimate.groups[Group::vector] = {.basis = Basis::exact};
    if (!member.counted(Group::memory)) estimate.groups[Group::memory] = {};
  }
}

}  // namespace

void apply_calls(const Profile& profile, std::span<WorkEstimate> estimates) {
  // Device, call, range and graph; and for folded sizes, the launch group.
  using Sharers = std::tuple<std::size_t, CallShape, std::string_view, std::optional<std::uint64_t>,
                             std::optional<std::uint64_t>>;
  std::map<Sharers, std::vector<Member>> shared;
  for (std::size_t index = 0; index < estimates.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    if (!work.call) continue;
    const Member member{&work, &*work.call, &estimates[index]};
    if (!work.call->shared) {
      share_out({&member, 1});
      continue;
    }
    const bool is_overflow = work.call->shape.routine.empty();
    shared[{work.device, work.call->shape, work.range,
            work.node ? std::optional(work.node->graph) : std::nullopt,
            is_overflow ? std::optional(work.launch_group) : std::nullopt}]
        .push_back(member);
  }
  for (const auto& [sharers, members] : shared) share_out(members);
}

void guess_from_call(const WorkRecord& node, WorkEstimate& estimate) {
  Estimate& tensor = estimate.groups[Group::tensor];
  if (!node.call || tensor.basis != Basis::uncounted) return;
  const Counts counts =
      counts_for(node.call->precision, node.call->flop * static_cast<double>(node.launches));
  tensor = {.basis = Basis::sampled, .counts = only(counts, Group::tensor), .extrapolated = true};
}

}  // namespace flopstat
