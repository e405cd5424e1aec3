#pragma once

#include "counting/counters/counted_batches.hpp"

namespace flopstat {

// Decides which launches of a graph to run node by node, for nodes that no ordinary launch speaks for.
class NodeSampler {
 public:
  NodeSampler(const Chip& chip, Gpu& gpu, CountedBatches& batches, DeviceStats& stats, Budget& budget)
      : chip_(chip), gpu_(gpu), batches_(batches), stats_(stats), budget_(budget) {}

  // See LaunchPolicy::pass_for_nodes.
  std::optional<std::size_t> pass_for(Graph& graph);

 private:
  bool refresh_times(Graph& graph);
  std::optional<std::size_t> review(Graph& graph);
  bool affords(const Graph& graph, std::size_t pass);

  const Chip& chip_;
  Gpu& gpu_;
  CountedBatches& batches_;
  DeviceStats& stats_;
  Budget& budget_;
};

}  // namespace flopstat
