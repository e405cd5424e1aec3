#include "state/node_reader.hpp"

#include <map>

namespace flopstat {
namespace {

std::optional<NodeLaunch> copy_launch(const KernelTable::Entry& entry, const LaunchCall& call) {
  const Kernel& kernel = *entry.kernel;
  // Such code may wait for another node, or reach its graph through the device runtime.
  if (kernel.code.waits || kernel.code.calls_out || kernel.never_counted) return std::nullopt;
  NodeLaunch launch{&kernel, entry.function, call.geometry, {}};
  for (const std::size_t size : entry.argument_sizes) {
    if (call.arguments == nullptr) return std::nullopt;
    const auto* bytes = static_cast<const std::byte*>(call.arguments[launch.arguments.size()]);
    launch.arguments.emplace_back(bytes, bytes + size);
  }
  return launch;
}

}  // namespace

std::vector<CUgraphNode> nodes_of(const Api& api, CUgraph graph) {
  std::size_t count = 0;
  FLOPSTAT_CHECK(api, cuGraphGetNodes, graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) FLOPSTAT_CHECK(api, cuGraphGetNodes, graph, nodes.data(), &count);
  return nodes;
}

CUgraph child_of(const Api& api, CUgraphNode node) {
  CUgraph child = nullptr;
  FLOPSTAT_CHECK(api, cuGraphChildGraphNodeGetGraph, node, &child);
  return child;
}

std::uint32_t number_of(const Api& api, CUgraphNode node) {
  std::uint64_t id = 0;
  FLOPSTAT_CHECK(api, cuptiGetGraphNodeId, node, &id);
  return node_number(id);
}

LaunchCall launch_of(const CUDA_KERNEL_NODE_PARAMS& parameters) {
  return {.function =
              parameters.func != nullptr ? parameters.func : reinterpret_cast<CUfunction>(parameters.kern),
          .geometry = geometry_of(parameters),
          .arguments = parameters.kernelParams,
          .extra = parameters.extra};
}

// NOLINTBEGIN(misc-no-recursion): graphs nest
std::vector<GraphNode> NodeReader::read(CUgraph graph) {
  std::vector<GraphNode> nodes;
  for (CUgraphNode handle : nodes_of(api_, graph)) nodes.push_back(read_node(handle));
  return nodes;
}

GraphNode NodeReader::read_node(CUgraphNode handle) {
  GraphNode node{.handle = handle, .number = number_of(api_, handle)};
  FLOPSTAT_CHECK(api_, cuGraphNodeGetType, handle, &node.type);
  switch (node.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: {
      CUkernelNodeAttrValue value{};
      FLOPSTAT_CHECK(api_, cuGraphKernelNodeGetAttribute, handle, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                     &value);
      node.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      node.plain = for_unrolling_ && is_plain(node);
      CUDA_KERNEL_NODE_PARAMS parameters{};
      FLOPSTAT_CHECK(api_, cuGraphKernelNodeGetParams, handle, &parameters);
      set_kernel(node, parameters);
      break;
    }
    case CU_GRAPH_NODE_TYPE_GRAPH:
      set_child(node, child_of(api_, handle));
      break;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      throw CudaError("the graph decides on the GPU which of its nodes run");
    case CU_GRAPH_NODE_TYPE_MEMCPY:
    case CU_GRAPH_NODE_TYPE_MEMSET:
      node.moves_memory = true;
      break;
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      break;
    default:
      node.may_wait = true;
  }
  return node;
}

void NodeReader::set_child(GraphNode& node, CUgraph child) {
  node = {.handle = node.handle, .type = node.type, .number = node.number};
  for (const GraphNode& inner : read(child)) {
    node.kernels.insert(node.kernels.end(), inner.kernels.begin(), inner.kernels.end());
    node.moves_memory |= inner.moves_memory;
    node.may_wait |= inner.may_wait;
  }
}
// NOLINTEND(misc-no-recursion)

void NodeReader::set_kernel(GraphNode& node, const CUDA_KERNEL_NODE_PARAMS& parameters) {
  if (parameters.ctx != nullptr && parameters.ctx != context_)
    throw CudaError("the graph spans several contexts");
  LaunchCall call = launch_of(parameters);
  call.cluster = node.cluster;
  const KernelTable::Entry& entry = kernels_.find(call.function);
  if (entry.kernel->symbol.empty()) throw CudaError("the driver does not name a kernel");
  const KernelTable::Work work = entry.wanted ? kernels_.work_of_node(entry, call) : KernelTable::Work{};
  node.kernels = {{work.launch_group, call.geometry}};
  node.may_wait = work.communicates || entry.kernel->code.repeats_grid_barrier;
  node.launch = node.plain && !work.communicates ? copy_launch(entry, call) : std::nullopt;
}

bool NodeReader::is_plain(const GraphNode& node) const {
  CUkernelNodeAttrValue cooperative{};
  CUkernelNodeAttrValue updatable{};
  const auto read = [&](CUkernelNodeAttrID which, CUkernelNodeAttrValue& value) {
    return api_.cuGraphKernelNodeGetAttribute(node.handle, which, &value) == CUDA_SUCCESS;
  };
  return std::ranges::max(node.cluster) <= 1 && read(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, cooperative) &&
         read(CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, updatable) && cooperative.cooperative == 0 &&
         updatable.deviceUpdatableKernelNode.deviceUpdatable == 0;
}

// A launch from the device runs what was last uploaded, which would be the graph with its nodes off.
bool NodeReader::can_switch_nodes(CUgraphExec executable) const {
  cuuint64_t flags = 0;
  return for_unrolling_ && api_.cuGraphExecGetFlags(executable, &flags) == CUDA_SUCCESS &&
         (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) == 0;
}

std::vector<std::size_t> NodeReader::read_order(CUgraph graph, std::span<const GraphNode> nodes) const {
  std::size_t edges = 0;
  if (api_.cuGraphGetEdges_v2(graph, nullptr, nullptr, nullptr, &edges) != CUDA_SUCCESS) return {};
  std::vector<CUgraphNode> from(edges);
  std::vector<CUgraphNode> to(edges);
  std::vector<CUgraphEdgeData> data(edges);
  if (edges > 0 &&
      api_.cuGraphGetEdges_v2(graph, from.data(), to.data(), data.data(), &edges) != CUDA_SUCCESS)
    return {};

  std::map<CUgraphNode, std::size_t> index_of;
  for (std::size_t index = 0; index < nodes.size(); ++index) index_of[nodes[index].handle] = index;
  std::vector<std::vector<std::size_t>> followers(nodes.size());
  std::vector<std::size_t> awaited(nodes.size());
  for (std::size_t edge = 0; edge < edges; ++edge) {
    followers[index_of.at(from[edge])].push_back(index_of.at(to[edge]));
    ++awaited[index_of.at(to[edge])];
  }
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (awaited[index] == 0) order.push_back(index);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const std::size_t follower : followers[order[next]]) {
      if (--awaited[follower] == 0) order.push_back(follower);
    }
  }
  return order;
}

}  // namespace flopstat
