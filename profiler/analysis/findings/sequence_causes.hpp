// What the order of a GPU's kernels, and the gaps between them, cost.
#pragma once

#include <vector>

#include "analysis/findings/finding.hpp"
#include "analysis/findings/stake.hpp"
#include "common/profile.hpp"

namespace flopstat {

struct SequenceLoss {
  Cause cause;
  double seconds;  // over the run
  double in_steps;
  Site site;
};

// One process's use of one GPU.
struct GpuLoad {
  double busy_seconds = 0;
  double launches = 0;     // of a step, or of the run if it has none
  bool in_graphs = false;  // most were a graph's nodes
};

std::vector<SequenceLoss> losses_in_sequence(const DeviceRecord& device, const GpuLoad& load);

// From the measured steps to all of them, or 1 if there are none.
double all_steps_for_each_measured(const DeviceRecord& device);

}  // namespace flopstat
