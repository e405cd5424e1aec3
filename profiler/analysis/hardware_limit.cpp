#include "analysis/hardware_limit.hpp"

#include <algorithm>

#include "analysis/job_time.hpp"
#include "peaks/ceilings.hpp"

namespace flopstat {
namespace {

double highest_clock(const DeviceRecord& device) {
  // Graphics chips boost past the clock that CUDA gives as their highest.
  constexpr double most_boost = 1.3;
  const bool boosts = device.compute_capability % 10 != 0 || device.compute_capability >= 120;
  return std::max(device.max_clock_hz * (boosts ? most_boost : 1), device.vitals.clock_hz.max);
}

// The counters take a sparse product for the dense one that it stands for.
bool can_be_sparse(const DeviceRecord& device, Precision precision) {
  return device.compute_capability >= 80 && group_of(precision) == Group::tensor &&
         precision != Precision::tensor_fp64;
}

double done_in(const WorkEstimate& estimate, Precision precision) {
  return operations(estimate.groups[group_of(precision)].counts)[precision];
}

void withdraw(WorkEstimate& estimate, Precision precision) {
  // What spoilt one count may have spoilt the others.
  if (done_in(estimate, precision) > 0)
    estimate = {.seconds = estimate.seconds,
                .skip_reason = SkipReason::impossible,
                .useful = estimate.useful,
                .probe_slowdown = estimate.probe_slowdown};
}

void check_alone(const WorkRecord& work, WorkEstimate& estimate, const Operations& limits) {
  const auto launches = static_cast<double>(work.launches);
  const double seconds = estimate.seconds.value_or(0);
  if (seconds <= 0) return;
  for (const Precision precision : all_of<Precision>) {
    const double least_seconds = done_in(estimate, precision) / limits[precision];
    if (least_seconds > seconds) {
      withdraw(estimate, precision);
    } else if (least_seconds > launches * work.time.min) {
      // The shortest launch cannot have done as much as the others, so it gives no best rate.
      estimate.groups[group_of(precision)].same_each_launch = false;
    }
  }
}

// Kernels that overlap can each be under the limit, and over it together. Samples are suspected first.
void check_together(std::span<WorkEstimate* const> estimates, double busy_seconds, const Operations& limits) {
  for (const Basis suspect : {Basis::sampled, Basis::exact}) {
    for (const Precision precision : all_of<Precision>) {
      double done = 0;
      for (const WorkEstimate* estimate : estimates) done += done_in(*estimate, precision);
      if (done / limits[precision] <= busy_seconds) continue;
      for (WorkEstimate* estimate : estimates) {
        if (estimate->groups[group_of(precision)].basis == suspect) withdraw(*estimate, precision);
      }
    }
  }
}

}  // namespace

Operations hardware_limits(const DeviceRecord& device) {
  constexpr double error_of_times = 1.02;
  Operations limits;
  for (const Precision precision : all_of<Precision>) {
    const double dense = ceiling(Hardware::of(device), highest_clock(device), precision, Sums::fp16)
                             .value_or(std::numeric_limits<double>::infinity());
    limits[precision] = error_of_times * dense * (can_be_sparse(device, precision) ? 2 : 1);
  }
  return limits;
}

void withdraw_impossible(const Profile& profile, std::span<WorkEstimate> estimates) {
  const std::vector<double> busy = busy_seconds_by_device(profile);
  for (std::size_t device = 0; device < busy.size(); ++device) {
    const Operations limits = hardware_limits(profile.devices[device]);
    std::vector<WorkEstimate*> own;
    for (std::size_t index = 0; index < estimates.size(); ++index) {
      if (profile.work[index].device != device) continue;
      check_alone(profile.work[index], estimates[index], limits);
      own.push_back(&estimates[index]);
    }
    if (busy[device] > 0) check_together(own, busy[device], limits);
  }
}

}  // namespace flopstat
