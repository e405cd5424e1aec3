#include "state/graph_table.hpp"

#include <utility>

namespace flopstat {

void GraphTable::add(CUgraphExec executable, CUgraph source) {
  entries_[executable] = {};
  change(executable, [&](Entry& entry) {
    entry.source = source;
    entry.nodes = reader_.read(source);
    if (reader_.can_switch_nodes(executable)) entry.order = reader_.read_order(source, entry.nodes);
    for (std::size_t index = 0; index < entry.nodes.size(); ++index)
      entry.index_by_handle[entry.nodes[index].handle] = index;
  });
}

void GraphTable::update(CUgraphExec executable, CUgraph source) {
  change(executable, [&](Entry& entry) {
    std::vector<GraphNode> nodes = reader_.read(source);
    // The driver pairs nodes by topology. Graphs that were built in the same order also number them alike.
    const auto alike = [](const GraphNode& one, const GraphNode& other) {
      return one.number == other.number && one.type == other.type;
    };
    if (!std::ranges::equal(nodes, entry.nodes, alike)) throw CudaError("the nodes are in another order");
    if (!entry.order.empty() && reader_.read_order(source, nodes) != entry.order) entry.order.clear();
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      nodes[index].handle = entry.nodes[index].handle;
      nodes[index].enabled = entry.nodes[index].enabled;
    }
    entry.nodes = std::move(nodes);
  });
}

void GraphTable::set_kernel(CUgraphExec executable, CUgraphNode node,
                            const CUDA_KERNEL_NODE_PARAMS& parameters) {
  change_node(executable, node, [&](GraphNode& target) { reader_.set_kernel(target, parameters); });
}

void GraphTable::set_child(CUgraphExec executable, CUgraphNode node, CUgraph child) {
  change_node(executable, node, [&](GraphNode& target) { reader_.set_child(target, child); });
}

void GraphTable::set_enabled(CUgraphExec executable, CUgraphNode node, bool enabled) {
  change_node(executable, node, [&](GraphNode& target) { target.enabled = enabled; });
}

void GraphTable::note_change(CUgraphExec executable) {
  if (const auto entry = entries_.find(executable); entry != entries_.end() && entry->second.layout)
    entry->second.layout->history().begin_again();
}

void GraphTable::begin_again() {
  for (const auto& [executable, entry] : entries_) note_change(executable);
}

void GraphTable::source_destroyed(CUgraph source) {
  if (!reader_.for_unrolling()) return;
  for (auto& [executable, entry] : entries_) {
    if (entry.source == source) entry.order.clear();
  }
}

void GraphTable::node_destroyed(CUgraphNode node) {
  if (!reader_.for_unrolling()) return;
  for (auto& [executable, entry] : entries_) {
    if (entry.index_by_handle.contains(node)) entry.order.clear();
  }
}

void GraphTable::change(CUgraphExec executable, const std::function<void(Entry&)>& action) {
  const auto entry = entries_.find(executable);
  if (entry == entries_.end()) return;
  entry->second.changed = true;
  try {
    action(entry->second);
  } catch (const CudaError&) {
    entries_.erase(entry);
  }
}

void GraphTable::change_node(CUgraphExec executable, CUgraphNode handle,
                             const std::function<void(GraphNode&)>& action) {
  change(executable, [&](Entry& entry) {
    const auto index = entry.index_by_handle.find(handle);
    if (index == entry.index_by_handle.end()) throw CudaError("the node is not at the graph's top level");
    action(entry.nodes[index->second]);
  });
}

std::shared_ptr<const GraphLayout> GraphTable::layout_of(CUgraphExec executable) {
  const auto found = entries_.find(executable);
  if (found == entries_.end()) return nullptr;
  Entry& entry = found->second;
  if (std::exchange(entry.changed, false)) {
    entry.layout = lay_out(entry);
    entry.kernels_in_order = order_kernels(entry);
  }
  return entry.layout;
}

std::span<const GraphNode* const> GraphTable::unrolled(CUgraphExec executable) const {
  const Entry& entry = entries_.at(executable);
  if (entry.order.empty()) return {};
  return entry.kernels_in_order;
}

std::vector<const GraphNode*> GraphTable::order_kernels(const Entry& entry) {
  std::vector<const GraphNode*> kernels;
  for (const std::size_t index : entry.order) {
    const GraphNode& node = entry.nodes[index];
    if (node.type == CU_GRAPH_NODE_TYPE_EMPTY || !node.enabled) continue;
    if (!node.launch) return {};
    kernels.push_back(&node);
  }
  return kernels;
}

std::shared_ptr<const GraphLayout> GraphTable::lay_out(const Entry& entry) {
  std::vector<GraphLayout::Node> kernels;
  bool moves_memory = false;
  bool may_wait = false;
  for (const GraphNode& node : entry.nodes) {
    if (!node.enabled) continue;
    moves_memory |= node.moves_memory;
    may_wait |= node.may_wait;
    const auto id = node.type == CU_GRAPH_NODE_TYPE_KERNEL ? std::optional(node.number) : std::nullopt;
    for (const auto& [twin, geometry] : node.kernels) {
      kernels.push_back({twin != nullptr ? &twin->successor() : nullptr, geometry, id});
      may_wait |= twin != nullptr && twin->kernel().never_counted.has_value();
    }
  }
  std::optional<GraphLayout> layout = GraphLayout::make(stats_, std::move(kernels));
  if (!layout) return nullptr;
  layout->graph().moves_memory |= moves_memory;
  if (may_wait) layout->graph().whole.never_counted = SkipReason::waits;
  return std::make_shared<const GraphLayout>(*std::move(layout));
}

}  // namespace flopstat
