#pragma once

#include "counting/counters/counted_batches.hpp"
#include "model/graph_layout.hpp"
#include "state/node_reader.hpp"

namespace flopstat {

// CUPTI cannot count a graph's nodes safely. So this launches their kernels itself, and switches the nodes
// off for the program's own launch of the graph.
class Unroller {
 public:
  Unroller(const Api& api, Program& program, CountedBatches& batches)
      : api_(api), program_(program), batches_(batches) {}

  // Call before the graph's launch, on an idle GPU: launches of one graph run one after another, whatever
  // their streams. If it returns true, call `end` after the launch.
  bool begin(const GraphCall& call, const GraphLayout& layout, std::span<const GraphNode* const> nodes,
             std::size_t pass);
  void end() { switch_on_from(0); }

 private:
  bool run(const NodeLaunch& launch, LaunchGroup* launch_group, CUstream stream, std::size_t pass);
  bool wait_for_idle();
  void switch_on_from(std::size_t first);

  const Api& api_;
  Program& program_;
  CountedBatches& batches_;
  CUgraphExec graph_ = nullptr;
  std::vector<CUgraphNode> switched_off_;
  bool ran_uncounted_ = false;
};

}  // namespace flopstat
