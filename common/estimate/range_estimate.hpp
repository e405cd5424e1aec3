// The totals of each NVTX range. docs/internals/regions.md gives the method.
#pragma once

#include <span>

#include "bucket_estimate.hpp"

namespace flopstat {

// A profile as it would be without ranges, so that they change no kernel's total.
struct WholeBuckets {
  explicit WholeBuckets(const Profile& divided);

  Profile profile;                     // its kernels, work and graphs
  std::vector<std::size_t> bucket_of;  // for each record of the divided one, an index into `profile.work`
};

// One estimate for each of `slices`, from those of the whole buckets.
std::vector<WorkEstimate> share_among_ranges(std::span<const WorkRecord> slices, const WholeBuckets& buckets,
                                             std::span<const WorkEstimate> estimates, bool on_shared_gpu);

}  // namespace flopstat
