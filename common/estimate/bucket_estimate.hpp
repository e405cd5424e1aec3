// One record's totals, from the counted launches of its launch group, or failing that of its kernel and
// geometry.
#pragma once

#include "common/estimate.hpp"

namespace flopstat {

using Records = std::vector<const WorkRecord*>;

// The records whose counts may stand for another's.
struct Kin {
  const Records& launch_group;
  const Records& shape;
  bool whole_graph = false;    // no count then has a duration of its own
  bool on_shared_gpu = false;  // other processes' turns then lengthen launches by any amount
};

Reading pool(const Records& records, Group group);
Stats time_of(const Records& launch_group);

Estimate estimate_bucket(const WorkRecord& work, const Kin& kin, Group group);
double seconds_of(const WorkRecord& work, const Records& launch_group);

Estimate sampled(const Counts& counts, Group group, double relative_error, bool same_each_launch);

}  // namespace flopstat
