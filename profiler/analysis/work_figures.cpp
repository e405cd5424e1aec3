#include "analysis/work_figures.hpp"

#include "common/symbols.hpp"

namespace flopstat {
namespace {

void compare_with_peaks(Figures& figures, const Roofs& roofs, const EnumArray<Group, double>& shortest) {
  const Operations done = figures.done();
  for (const Precision precision : all_of<Precision>) {
    if (done[precision] == 0) continue;
    if (const double seconds = shortest[group_of(precision)]; seconds > 0) {
      figures.best_rate[precision] = done[precision] / static_cast<double>(figures.launches) / seconds;
    }
    if (const std::optional<Roof>& limit = roofs[precision]) {
      figures.seconds_at_peak[precision] = done[precision] / limit->rate;
      figures.against_ceiling[precision] = !limit->measured;
    } else {
      figures.peak_unknown = true;
    }
  }
}

Stats undisturbed(const Stats& time, double slowdown) {
  return {time.count, time.sum / slowdown, time.spread / (slowdown * slowdown), time.min / slowdown,
          time.max / slowdown};
}

Figures times_of(const WorkRecord& work, const WorkEstimate& estimate, const KernelRecord& kernel) {
  Figures figures;
  figures.launches = work.launches;
  figures.lost = work.lost;
  figures.untraced = work.untraced;
  figures.seconds_variance = work.untraced_variance;
  figures.time = undisturbed(work.time, estimate.probe_slowdown.value_or(1));
  figures.seconds = estimate.seconds.value_or(0);
  figures.overhead_possible = work.overhead_possible * static_cast<double>(work.launches);
  if (work.time_from_probes && !estimate.probe_slowdown) figures.seconds_with_probes = figures.seconds;
  figures.untimed = !estimate.seconds;
  if (estimate.groups[Group::memory].basis != Basis::uncounted) figures.memory_seconds = figures.seconds;
  if (estimate.useful) {
    figures.useful[estimate.useful->precision] = estimate.useful->flop;
    figures.launches_in_calls = work.launches;
  }
  // Where nothing could be counted, the record gives that as its skip reason.
  if (work.skip_reason == SkipReason::communication || is_communication(kernel.symbol))
    figures.communication_seconds = figures.seconds;
  return figures;
}

Figures given_figures(const WorkRecord& work, const WorkEstimate& estimate, const KernelRecord& kernel,
                      const Roofs& roofs, const Operations& given) {
  Figures figures = times_of(work, estimate, kernel);
  for (const Precision precision : all_of<Precision>)
    figures.given[precision] = given[precision] * static_cast<double>(work.launches);
  figures.given_seconds = figures.seconds;
  figures.model = figures.given;
  const Estimate& memory = estimate.groups[Group::memory];
  figures.counts = memory.counts;
  figures.basis = {{Basis::given, Basis::given, Basis::given}};
  figures.basis[Group::memory] = memory.basis;
  figures.error[Group::memory] = memory.error;
  compare_with_peaks(figures, roofs, {{work.time.min, work.time.min, work.time.min}});
  return figures;
}

}  // namespace

Figures figures_of(const WorkRecord& work, const WorkEstimate& estimate, const KernelRecord& kernel,
                   const Roofs& roofs, const std::optional<Operations>& given) {
  if (given) return given_figures(work, estimate, kernel, roofs, *given);
  Figures figures = times_of(work, estimate, kernel);
  EnumArray<Group, double> shortest;
  for (const Group group : all_of<Group>) {
    const Estimate& part = estimate.groups[group];
    figures.counts += part.counts;
    figures.basis[group] = part.basis;
    figures.error[group] = part.error;
    figures.sampled |= group != Group::memory && part.basis == Basis::sampled;
    if (group != Group::memory) figures.sharing_error += part.sharing_error;
    // Where the work varies, the shortest launch may simply have done the least.
    shortest[group] = part.same_each_launch ? figures.time.min : figures.time.mean();
    // A range's only launch may have been counted, and taken its time from another range's.
    if (work.time.count == 0) shortest[group] = figures.seconds / static_cast<double>(work.launches);
  }
  const auto counted = [&](Group group) {
    return figures.known(group) && !estimate.groups[group].extrapolated;
  };
  if (counted(Group::tensor)) figures.tensor_seconds = figures.seconds;
  if (counted(Group::vector) && counted(Group::tensor)) {
    figures.counted_seconds = figures.seconds;
  } else {
    figures.uncounted_seconds[estimate.skip_reason] = figures.seconds;
    if (!kernel.not_probed.empty()) figures.not_probed = {kernel.not_probed};
  }
  figures.model = estimate.useful ? figures.useful : figures.done();
  if (estimate.from_call) {
    figures.launches_from_calls = work.launches;
    figures.seconds_from_calls = figures.seconds;
    if (amount(figures.counts, Group::vector) == 0) figures.seconds_without_vector = figures.seconds;
  }
  if (estimate.from_probes) figures.launches_from_probes = work.launches;
  figures.fp16_is_upper_bound = !estimate.from_call && !estimate.from_probes &&
                                kernel.half == HalfCode::mixed &&
                                operations(figures.counts)[Precision::fp16] > 0;
  compare_with_peaks(figures, roofs, shortest);
  return figures;
}

}  // namespace flopstat
