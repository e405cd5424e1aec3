// The driver's graph functions.
#include "graphs.hpp"

#include <algorithm>
#include <utility>

#include "calls.hpp"

#define DRIVER_CALL FAKE_CALL(CUDA_ERROR_UNKNOWN)

using fake::machine;
using fake::succeeding;

namespace {

void number(std::deque<CUgraphNode_st>& nodes) {
  static std::uint64_t graphs = 0;
  std::uint64_t id = ++graphs << 32U;
  for (CUgraphNode_st& node : nodes) node.run.node = id++;
}

std::size_t index_of(CUgraphExec executable, CUgraphNode node) {
  if (node->destroyed) fake::die("a node of a destroyed graph was used");
  const std::size_t index = static_cast<std::uint32_t>(node->run.node);
  if (node != &executable->source->nodes.at(index)) fake::die("a node of another graph was used");
  return index;
}

// NOLINTNEXTLINE(misc-no-recursion)
void copy_children(std::deque<CUgraphNode_st>& nodes) {
  for (CUgraphNode_st& node : nodes) {
    if (node.child == nullptr) continue;
    node.child = new CUgraph_st(*node.child);
    copy_children(node.child->nodes);
  }
}

void set_kernel(CUgraphNode_st& node, const CUDA_KERNEL_NODE_PARAMS& values) {
  node.run.sums = 0;
  node.run.set_kernel(values.func, values.kernelParams, values.extra);
}

void copy_nodes(CUgraphExec executable, CUgraph graph) {
  const fake::Profiler* profiler = machine().profiler();
  if (profiler != nullptr && profiler->started) fake::die("a graph was instantiated in a counting window");
  executable->nodes = graph->nodes;
  copy_children(executable->nodes);
  number(executable->nodes);
}

// NOLINTNEXTLINE(misc-no-recursion)
void run_node(const CUgraphNode_st& node, CUstream stream, std::uint32_t correlation) {
  static fake::Function drivers_memset{"memset32"};
  static fake::Data unseen;
  fake::Run run = node.run;
  if (node.type == CU_GRAPH_NODE_TYPE_MEMSET) {
    if (machine().tracing && !machine().tracing_memsets)
      fake::die("a memset node was not traced, which leaks");
    run = {.function = &drivers_memset, .size = {1, 1}, .work = {&unseen, 1e-6}, .node = run.node};
  }
  if (node.type == CU_GRAPH_NODE_TYPE_MEMCPY) machine().run_copy_node(stream, correlation);
  run.stream = stream;
  run.correlation = correlation;
  if (run.function != nullptr) machine().submit(run);
  if (node.child == nullptr) return;
  for (CUgraphNode_st inner : node.child->nodes) {
    inner.run.node = run.node;
    run_node(inner, stream, correlation);
  }
}

CUpti_CallbackId id_of_either(CUpti_CallbackId usual, CUpti_CallbackId newer) {
  return fake::trap("newer_calls") ? newer : usual;
}

}  // namespace

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  const cuStreamBeginCapture_v2_params parameters{stream, mode};
  return fake::call(id_of_either(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, fake::recapture_id),
                    &parameters, succeeding([&] { machine().captures[stream]; }));
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  const auto end = [&] {
    if (machine().capture_invalidated) fake::die("a capture was invalidated");
    *graph = new CUgraph_st;
    for (const fake::Run& run : machine().captures.at(stream))
      (*graph)->nodes.emplace_back(CUgraphNode_st{.run = run}).run.context = machine().context;
    machine().captures.erase(stream);
    number((*graph)->nodes);
  };
  CALL(cuStreamEndCapture, succeeding(end), stream, graph);
}

void fake_add_node(CUgraph* graph, CUgraphNodeType type) {
  const bool wraps = type == CU_GRAPH_NODE_TYPE_GRAPH || type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
  CUgraph child = wraps ? std::exchange(*graph, new CUgraph_st) : nullptr;
  CUgraphNode node = nullptr;
  CUgraphNodeParams values{.type = type};
  values.conditional.size = 1;
  values.conditional.phGraph_out = &child;
  const cuGraphAddNode_v2_params parameters{.phGraphNode = &node, .hGraph = *graph, .nodeParams = &values};
  const auto add = [&] {
    node = &(*graph)->nodes.emplace_back(CUgraphNode_st{.type = type, .child = child});
    number((*graph)->nodes);
  };
  fake::call(id_of_either(CUPTI_DRIVER_TRACE_CBID_cuGraphAddNode_v2, fake::add_node_v3_id), &parameters,
             succeeding(add));
}

// NOLINTNEXTLINE(misc-no-recursion)
std::size_t fake_graph_digest(CUgraph graph) {
  std::size_t digest = 0;
  for (const CUgraphNode_st& node : graph->nodes) {
    const std::string_view arguments(reinterpret_cast<const char*>(&node.run.work), sizeof node.run.work);
    digest = (31 * digest) + std::hash<void*>{}(node.run.function) +
             std::hash<std::string_view>{}(arguments) +
             (node.child != nullptr ? fake_graph_digest(node.child) : 0);
  }
  return digest;
}

CUresult cuGraphClone(CUgraph* clone, CUgraph graph) {
  DRIVER_CALL;
  if (std::ranges::count(graph->nodes, CU_GRAPH_NODE_TYPE_CONDITIONAL, &CUgraphNode_st::type) > 0)
    return CUDA_ERROR_NOT_SUPPORTED;
  *clone = new CUgraph_st(*graph);
  for (CUgraphNode_st& node : (*clone)->nodes) node.shown = nullptr;
  copy_children((*clone)->nodes);
  number((*clone)->nodes);
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode* found, CUgraphNode node, CUgraph clone) {
  DRIVER_CALL;
  *found = &clone->nodes.at(static_cast<std::uint32_t>(node->run.node));
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  const auto destroy = [&] {
    for (CUgraphNode_st& node : graph->nodes) node.destroyed = true;
  };
  CALL(cuGraphDestroy, succeeding(destroy), graph);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  const auto instantiate = [&] { copy_nodes(*executable = new CUgraphExec_st{graph, flags}, graph); };
  CALL(cuGraphInstantiateWithFlags, succeeding(instantiate), executable, graph, flags);
}

CUresult cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t* flags) {
  DRIVER_CALL;
  *flags = executable->flags;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* result) {
  const auto update = [&](std::uint32_t) {
    if (fake::fails_for_flopstat("cuGraphExecUpdate_v2")) return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    if (graph->nodes.front().destroyed) fake::die("a destroyed graph was used");
    copy_nodes(executable, graph);
    return CUDA_SUCCESS;
  };
  CALL(cuGraphExecUpdate_v2, update, executable, graph, result);
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* values) {
  CALL(cuGraphExecKernelNodeSetParams_v2,
       succeeding([&] { set_kernel(executable->nodes[index_of(executable, node)], *parameters.nodeParams); }),
       executable, node, values);
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* values) {
  DRIVER_CALL;
  if (node->destroyed) fake::die("a node of a destroyed graph was used");
  set_kernel(*node, *values);
  // They are spoilt and not freed, so that a later use is seen.
  if (auto* const freed = std::exchange(node->shown, nullptr)) freed->work = {};
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  const auto set = [&](std::uint32_t) {
    if (enabled != 0) {
      executable->disabled.erase(index_of(executable, node));
    } else {
      if (fake::fails("cuGraphNodeSetEnabled")) return CUDA_ERROR_UNKNOWN;
      executable->disabled.insert(index_of(executable, node));
    }
    return CUDA_SUCCESS;
  };
  CALL(cuGraphNodeSetEnabled, set, executable, node, enabled);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const auto run_nodes = [&](std::uint32_t correlation) {
    if (fake::fails("cuGraphLaunch")) return CUDA_ERROR_INVALID_VALUE;
    const std::size_t size = executable->nodes.size();
    for (std::size_t step = 0; step < size; ++step) {
      const std::size_t index = fake::trap("reversed_edges") ? size - 1 - step : step;
      if (!executable->disabled.contains(index)) run_node(executable->nodes[index], stream, correlation);
    }
    return CUDA_SUCCESS;
  };
  CALL(cuGraphLaunch, run_nodes, executable, stream);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  DRIVER_CALL;
  *count = graph->nodes.size();
  for (std::size_t index = 0; nodes != nullptr && index < *count; ++index)
    nodes[index] = &graph->nodes[index];
  return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* /*data*/,
                            std::size_t* count) {
  DRIVER_CALL;
  *count = std::max<std::size_t>(graph->nodes.size(), 1) - 1;
  if (fake::trap("reversed_edges")) std::swap(from, to);
  for (std::size_t index = 0; from != nullptr && index < *count; ++index) {
    from[index] = &graph->nodes[index];
    to[index] = &graph->nodes[index + 1];
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  DRIVER_CALL;
  *type = node->type;
  return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  DRIVER_CALL;
  *child = node->child;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode /*node*/, CUkernelNodeAttrID attribute,
                                       CUkernelNodeAttrValue* value) {
  DRIVER_CALL;
  *value = {};
  if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
    value->cooperative = fake::trap("cooperative_nodes") ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* values) {
  cuGraphKernelNodeGetParams_v2_params parameters{node, values};
  if (fake::calls_entered == 0)
    call(id_of_either(CUPTI_DRIVER_TRACE_CBID_cuGraphKernelNodeGetParams_v2, fake::node_get_params_id),
         &parameters, succeeding([] {}));
  DRIVER_CALL;
  if (node->destroyed) fake::die("a node of a destroyed graph was used");
  if (node->shown == nullptr) node->shown = new CUgraphNode_st::Arguments{node->run.work, node->run.sums};
  *values = {fake::function_handle(*node->run.function),
             node->run.size[0],
             1,
             1,
             node->run.size[1],
             1,
             1,
             0,
             node->shown->list.data()};
  return CUDA_SUCCESS;
}
