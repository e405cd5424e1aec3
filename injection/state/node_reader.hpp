#pragma once

#include <vector>

#include "state/kernel_table.hpp"

namespace flopstat {

// What it takes to launch a node's kernel outside its graph.
struct NodeLaunch {
  const Kernel* kernel;
  CUfunction function;
  Geometry geometry;
  std::vector<std::vector<std::byte>> arguments;
};

// A node at the top level of a graph, as it was when the graph was instantiated or last updated.
struct GraphNode {
  struct KernelWork {
    LaunchGroup* twin;  // null if the kernel was not selected
    Geometry geometry;
  };

  CUgraphNode handle = nullptr;
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  std::uint32_t number = 0;
  bool enabled = true;
  std::vector<KernelWork> kernels;  // its own, or all of a child graph's
  std::array<std::uint32_t, 3> cluster{};
  bool moves_memory = false;
  bool may_wait = false;             // for the host or another process
  bool plain = false;                // a kernel node with no attribute that an ordinary launch lacks
  std::optional<NodeLaunch> launch;  // if graphs are unrolled, and its kernel cannot tell the difference
};

// These three throw CudaError.
std::vector<CUgraphNode> nodes_of(const Api& api, CUgraph graph);
CUgraph child_of(const Api& api, CUgraphNode node);
// See node_number.
std::uint32_t number_of(const Api& api, CUgraphNode node);

// Without what only the node's attributes tell.
LaunchCall launch_of(const CUDA_KERNEL_NODE_PARAMS& parameters);

// Reads graphs through the driver. Throws CudaError if it cannot tell which kernels one will run.
class NodeReader {
 public:
  NodeReader(const Api& api, CUcontext context, KernelTable& kernels, bool for_unrolling)
      : api_(api), context_(context), kernels_(kernels), for_unrolling_(for_unrolling) {}

  [[nodiscard]] bool for_unrolling() const { return for_unrolling_; }

  std::vector<GraphNode> read(CUgraph graph);
  // False unless graphs are unrolled.
  [[nodiscard]] bool can_switch_nodes(CUgraphExec executable) const;
  // Indexes of the graph's `nodes`, each after those it depends on. Empty if the driver does not say.
  [[nodiscard]] std::vector<std::size_t> read_order(CUgraph graph, std::span<const GraphNode> nodes) const;

  // Each replaces what the node runs.
  void set_kernel(GraphNode& node, const CUDA_KERNEL_NODE_PARAMS& parameters);
  void set_child(GraphNode& node, CUgraph child);

 private:
  GraphNode read_node(CUgraphNode handle);
  [[nodiscard]] bool is_plain(const GraphNode& node) const;

  const Api& api_;
  CUcontext context_;
  KernelTable& kernels_;
  bool for_unrolling_;
};

}  // namespace flopstat
