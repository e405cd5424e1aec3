#pragma once

#include "counting/counters/windows.hpp"

namespace flopstat {

// Decides which launches of a graph to run node by node, for nodes that no ordinary launch speaks for.
class NodeSampler {
 public:
  NodeSampler(const Chip& chip, Gpu& gpu, Windows& windows, Ledger& ledger, Budget& budget)
      : chip_(chip), gpu_(gpu), windows_(windows), ledger_(ledger), budget_(budget) {}

  // See LaunchPolicy::pass_for_nodes.
  std::optional<std::size_t> pass_for(Graph& graph);

 private:
  bool refresh_times(Graph& graph);
  std::optional<std::size_t> review(Graph& graph);
  bool affords(const Graph& graph, std::size_t pass);

  const Chip& chip_;
  Gpu& gpu_;
  Windows& windows_;
  Ledger& ledger_;
  Budget& budget_;
};

}  // namespace flopstat
