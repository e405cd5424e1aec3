#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "model/graph_layout.hpp"
#include "state/node_reader.hpp"

namespace flopstat {

// What each of one context's executable graphs will run. The program may destroy the graph that one was made
// from, so everything is copied. One that cannot be followed is forgotten, and its kernels are only timed.
class GraphTable {
 public:
  GraphTable(const Api& api, CUcontext context, KernelTable& kernels, DeviceStats& stats, bool for_unrolling)
      : reader_(api, context, kernels, for_unrolling), stats_(stats) {}

  void add(CUgraphExec executable, CUgraph source);
  void remove(CUgraphExec executable) { entries_.erase(executable); }

  // These ignore another context's graph.
  void update(CUgraphExec executable, CUgraph source);
  void set_kernel(CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& parameters);
  void set_child(CUgraphExec executable, CUgraphNode node, CUgraph child);
  void set_enabled(CUgraphExec executable, CUgraphNode node, bool enabled);
  // For any other change, which may be to a copy's size or to the probes.
  void note_change(CUgraphExec executable);
  // The handles of a destroyed graph's nodes can no longer switch them off.
  void source_destroyed(CUgraph source);
  void node_destroyed(CUgraphNode node);

  // Traces every launch again, as at the start of a run.
  void begin_again();

  // Null if its kernels can only be timed.
  std::shared_ptr<const GraphLayout> layout_of(CUgraphExec executable);
  // Its kernel nodes, in an order they may run in. Empty unless launching them is all that the graph does.
  // Call `layout_of` first.
  [[nodiscard]] std::span<const GraphNode* const> unrolled(CUgraphExec executable) const;

 private:
  struct Entry {
    CUgraph source = nullptr;
    std::vector<GraphNode> nodes;
    std::vector<std::size_t> order;  // empty if it cannot be unrolled
    std::vector<const GraphNode*> kernels_in_order;
    std::unordered_map<CUgraphNode, std::size_t> index_by_handle;
    bool changed = true;
    std::shared_ptr<const GraphLayout> layout;  // replays still in flight share it
  };

  void change(CUgraphExec executable, const std::function<void(Entry&)>& action);
  void change_node(CUgraphExec executable, CUgraphNode handle, const std::function<void(GraphNode&)>& action);
  static std::vector<const GraphNode*> order_kernels(const Entry& entry);
  std::shared_ptr<const GraphLayout> lay_out(const Entry& entry);

  NodeReader reader_;
  DeviceStats& stats_;
  std::unordered_map<CUgraphExec, Entry> entries_;
};

}  // namespace flopstat
