#include "api/totals.hpp"

#include <algorithm>
#include <cstring>

#include "common/estimate.hpp"

namespace flopstat {
namespace {

flopstat_totals totals_of(const Profile& profile) {
  flopstat_totals totals{};
  Counts counts;
  EnumArray<Group, bool> incomplete;
  double counted_seconds = 0;
  bool untimed = false;
  for (const WorkRecord& work : profile.work) totals.launches += work.launches;
  for (const WorkEstimate& work : estimate_work(profile)) {
    bool counted = true;
    for (const Group group : all_of<Group>) {
      const Estimate& part = work.groups[group];
      counts += part.counts;
      incomplete[group] |= part.basis == Basis::uncounted;
      if (group != Group::memory) counted &= part.basis != Basis::uncounted && !part.extrapolated;
    }
    untimed |= !work.seconds;
    totals.gpu_seconds += work.seconds.value_or(0);
    if (counted) counted_seconds += work.seconds.value_or(0);
  }
  totals.counted_fraction = totals.gpu_seconds > 0 ? counted_seconds / totals.gpu_seconds : 0;

  // As in a report, a total is the sum of the work that is known, and unknown if that is nothing.
  const auto total = [](double sum, bool some_unknown) { return some_unknown && sum == 0 ? unread : sum; };
  const Operations done = operations(counts);
  const auto flop = [&](Precision precision) {
    return total(std::round(done[precision]), incomplete[group_of(precision)]);
  };
  totals.gpu_seconds = total(totals.gpu_seconds, untimed);
  totals.dram_bytes =
      total(std::round(counts[Counter::dram_read] + counts[Counter::dram_write]), incomplete[Group::memory]);
  totals.fp64 = flop(Precision::fp64);
  totals.fp32 = flop(Precision::fp32);
  totals.fp16 = flop(Precision::fp16);
  totals.tensor_fp64 = flop(Precision::tensor_fp64);
  totals.tensor_tf32 = flop(Precision::tensor_tf32);
  totals.tensor_fp16 = flop(Precision::tensor_fp16);
  totals.tensor_bf16 = flop(Precision::tensor_bf16);
  totals.tensor_fp8 = flop(Precision::tensor_fp8);
  totals.tensor_fp4 = flop(Precision::tensor_fp4);
  return totals;
}

}  // namespace

flopstat_status fill_totals(const Profile& profile, flopstat_totals* totals) {
  flopstat_totals ours = totals_of(profile);
  ours.size = std::min(totals->size, sizeof ours);
  std::memcpy(totals, &ours, ours.size);
  return FLOPSTAT_OK;
}

}  // namespace flopstat
