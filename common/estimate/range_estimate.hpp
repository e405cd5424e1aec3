// The totals of each NVTX range. docs/regions.md gives the method.
#pragma once

#include <span>

#include "band_estimate.hpp"

namespace flopstat {

// A profile as it would be without ranges, so that they change no kernel's total.
struct WholeBands {
  explicit WholeBands(const Profile& divided);

  Profile profile;                   // its kernels, work and graphs
  std::vector<std::size_t> band_of;  // for each record of the divided one, an index into `profile.work`
};

// One estimate for each of `slices`, from those of the whole bands.
std::vector<WorkEstimate> share_among_ranges(std::span<const WorkRecord> slices, const WholeBands& bands,
                                             std::span<const WorkEstimate> estimates, bool on_shared_gpu);

}  // namespace flopstat
