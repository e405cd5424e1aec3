#include "analysis/pipe_estimate.hpp"

#include <algorithm>

#include "peaks/ceilings.hpp"

namespace flopstat {

void PipeEstimate::add(const PipeEstimate& other) {
  gpus += other.gpus;
  for (const Activity pipe : all_of<Activity>) {
    summed_shares[pipe] += other.summed_shares[pipe];
    per_second[pipe] += other.per_second[pipe];
  }
  dram_bytes_per_second += other.dram_bytes_per_second;
}

std::vector<Activity> PipeEstimate::active_pipes() const {
  constexpr double least_share = 0.005;
  std::vector<Activity> pipes;
  std::ranges::copy_if(all_of<Activity>, std::back_inserter(pipes),
                       [&](Activity pipe) { return share(pipe) >= least_share; });
  std::ranges::stable_sort(pipes, std::greater{}, [&](Activity pipe) { return share(pipe); });
  return pipes;
}

PipeEstimate estimate_from_pipes(const DeviceRecord& device, const PipeActivity& activity) {
  using enum Precision;
  constexpr EnumArray<Activity, Precision> assumed{{fp64, fp32, fp16, tensor_fp16, tensor_fp64, tensor_int8}};
  EnumArray<Activity, double> active = activity.active_cycles;
  active[Activity::tensor] -= active[Activity::tensor_fp64] + active[Activity::tensor_int];
  PipeEstimate estimate{
      .gpus = 1, .dram_bytes_per_second = device.dram_ceiling * activity.dram_seconds / activity.seconds};
  for (const Activity pipe : all_of<Activity>) {
    if (active[pipe] <= 0 || activity.cycles <= 0) continue;
    estimate.summed_shares[pipe] = active[pipe] / activity.cycles;
    estimate.per_second[pipe] =
        ceiling(Hardware::of(device), active[pipe] / activity.seconds, assumed[pipe]).value_or(unread);
  }
  return estimate;
}

}  // namespace flopstat
