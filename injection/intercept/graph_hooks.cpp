#include "intercept/graph_hooks.hpp"

namespace flopstat {
namespace {

template <class Parameters>
void instantiated(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<Parameters>(call);
  session.add_graph(call.context, *from.phGraphExec, from.hGraph);
}

template <class Parameters>
void updated(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<Parameters>(call);
  session.change_graphs([&](GraphTable& graphs) { graphs.update(from.hGraphExec, from.hGraph); });
}

// Every version of a kernel node's parameters starts alike.
template <class Version>
CUDA_KERNEL_NODE_PARAMS as_current(const Version& from) {
  CUDA_KERNEL_NODE_PARAMS current{from.func,         from.gridDimX,  from.gridDimY,  from.gridDimZ,
                                  from.blockDimX,    from.blockDimY, from.blockDimZ, from.sharedMemBytes,
                                  from.kernelParams, from.extra};
  if constexpr (requires { from.kern; }) current.kern = from.kern;
  return current;
}

template <class Parameters>
void kernel_set(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<Parameters>(call);
  session.change_graphs([&](GraphTable& graphs) {
    graphs.set_kernel(from.hGraphExec, from.hNode, as_current(*from.nodeParams));
  });
}

void child_set(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuGraphExecChildGraphNodeSetParams_params>(call);
  session.change_graphs(
      [&](GraphTable& graphs) { graphs.set_child(from.hGraphExec, from.hNode, from.childGraph); });
}

void any_node_set(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuGraphExecNodeSetParams_params>(call);
  const CUgraphNodeParams& node = *from.nodeParams;
  session.change_graphs([&](GraphTable& graphs) {
    if (node.type == CU_GRAPH_NODE_TYPE_KERNEL)
      graphs.set_kernel(from.hGraphExec, from.hNode, as_current(node.kernel));
    if (node.type == CU_GRAPH_NODE_TYPE_GRAPH)
      graphs.set_child(from.hGraphExec, from.hNode, node.graph.graph);
  });
}

void node_switched(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuGraphNodeSetEnabled_params>(call);
  session.change_graphs(
      [&](GraphTable& graphs) { graphs.set_enabled(from.hGraphExec, from.hNode, from.isEnabled != 0); });
}

void executable_ending(Session& session, const CUpti_CallbackData& call) {
  session.change_graphs(
      [&](GraphTable& graphs) { graphs.remove(parameters<cuGraphExecDestroy_params>(call).hGraphExec); });
}

void source_ending(Session& session, const CUpti_CallbackData& call) {
  session.change_graphs(
      [&](GraphTable& graphs) { graphs.source_destroyed(parameters<cuGraphDestroy_params>(call).hGraph); });
}

void node_ending(Session& session, const CUpti_CallbackData& call) {
  session.change_graphs(
      [&](GraphTable& graphs) { graphs.node_destroyed(parameters<cuGraphDestroyNode_params>(call).hNode); });
}

// Every call on an executable takes that first.
void executable_changing(Session& session, const CUpti_CallbackData& call) {
  CUgraphExec executable = parameters<CUgraphExec>(call);
  session.change_probed_graphs([&](GraphProber& prober) { prober.stop_switching(executable); });
  session.change_graphs([&](GraphTable& graphs) { graphs.note_change(executable); });
}

// They are found by name, since the loaded CUPTI may know more than our headers do.
bool changes_an_executable(std::string_view name) {
  return name.starts_with("cuGraphNodeSetEnabled") || name.starts_with("cuGraphExecUpdate") ||
         (name.starts_with("cuGraphExec") && name.find("Set") != std::string_view::npos);
}

}  // namespace

#define AFTER(function, action) {CUPTI_DRIVER_TRACE_CBID_##function, nullptr, action}
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template's name
#define AFTER_VERSION(function, action) \
  {CUPTI_DRIVER_TRACE_CBID_##function, nullptr, action<function##_params>}
// NOLINTEND(bugprone-macro-parentheses)

std::vector<Hook> graph_hooks() {
  return {
      {.on_entry = executable_changing, .is_for = changes_an_executable},
      AFTER_VERSION(cuGraphInstantiate, instantiated),
      AFTER_VERSION(cuGraphInstantiate_v2, instantiated),
      AFTER_VERSION(cuGraphInstantiateWithFlags, instantiated),
      AFTER_VERSION(cuGraphInstantiateWithParams, instantiated),
      AFTER_VERSION(cuGraphInstantiateWithParams_ptsz, instantiated),
      AFTER_VERSION(cuGraphExecUpdate, updated),
      AFTER_VERSION(cuGraphExecUpdate_v2, updated),
      AFTER_VERSION(cuGraphExecKernelNodeSetParams, kernel_set),
      AFTER_VERSION(cuGraphExecKernelNodeSetParams_v2, kernel_set),
      AFTER(cuGraphExecChildGraphNodeSetParams, child_set),
      AFTER(cuGraphExecNodeSetParams, any_node_set),
      AFTER(cuGraphNodeSetEnabled, node_switched),
      {CUPTI_DRIVER_TRACE_CBID_cuGraphExecDestroy, executable_ending},
      {CUPTI_DRIVER_TRACE_CBID_cuGraphDestroy, source_ending},
      {CUPTI_DRIVER_TRACE_CBID_cuGraphDestroyNode, node_ending},
  };
}

}  // namespace flopstat
