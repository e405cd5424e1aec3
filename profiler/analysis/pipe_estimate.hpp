// FLOP/s without counters, from how active a whole GPU's pipes were.
// docs/internals/estimate.md gives the method.
#pragma once

#include "common/profile.hpp"

namespace flopstat {

struct PipeEstimate {
  int gpus = 0;
  EnumArray<Activity, double> summed_shares;
  EnumArray<Activity, double> per_second;  // operations; NaN where the pipe's rate is not known
  double dram_bytes_per_second = 0;

  // Of another GPU.
  void add(const PipeEstimate& other);
  // Of the pipe's cycles, in which it was active.
  [[nodiscard]] double share(Activity pipe) const { return summed_shares[pipe] / gpus; }
  // The most active first, without those that were all but idle.
  [[nodiscard]] std::vector<Activity> active_pipes() const;
};

// `activity` must cover some time.
PipeEstimate estimate_from_pipes(const DeviceRecord& device, const PipeActivity& activity);

}  // namespace flopstat
