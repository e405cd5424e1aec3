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

// `in_graphs` says that most launches were a graph's nodes.
std::vector<SequenceLoss> losses_in_sequence(const DeviceRecord& device, double busy_seconds, bool in_graphs);

// From the measured steps to all of them, or 1 if there are none.
double all_steps_for_each_measured(const DeviceRecord& device);

}  // namespace flopstat
