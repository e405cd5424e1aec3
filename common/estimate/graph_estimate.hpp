// The totals of kernels that ran in CUDA graphs. docs/internals/graphs.md gives the method.
#pragma once

#include <span>

#include "bucket_estimate.hpp"

namespace flopstat {

// From counted launches that took about as long: the node's own, or those of its `twin`.
void estimate_node(const WorkRecord& node, const Kin& kin, const Records& twin, WorkEstimate& result);

// Makes the nodes of each graph that was measured as a whole add up to its totals.
void share_graph_totals(const Profile& profile, std::span<WorkEstimate> estimates);

}  // namespace flopstat
