#include "intercept/probe_hooks.hpp"

#include <memory>
#include <utility>

namespace flopstat {
namespace {

// What an entry hook has changed, until its call returns.
struct Changes {
  GraphProber::Swapped swapped;
  std::optional<ProbedNode> node;
  const CUDA_KERNEL_NODE_PARAMS* programs_node = nullptr;
};
// An object with a destructor would be gone when the program's exit handlers make such calls.
constinit thread_local Changes* this_threads = nullptr;

std::unique_ptr<Changes> take_changes() {
  return std::unique_ptr<Changes>(std::exchange(this_threads, nullptr));
}

void load_starting(Session& /*session*/, const CUpti_CallbackData& /*call*/) { CubinStore::expect_load(); }

template <class Parameters>
void module_loaded(Session& session, const CUpti_CallbackData& call) {
  // cuDNN asks for its function before each launch.
  if (!CubinStore::has_loaded()) return;
  const auto& from = parameters<Parameters>(call);
  CUmodule module = nullptr;
  if constexpr (requires { from.module; }) {
    module = *from.module;
  } else if constexpr (requires { from.pMod; }) {
    module = *from.pMod;
  } else if (session.api().cuFuncGetModule(&module, *from.pFunc) != CUDA_SUCCESS) {
    return;
  }
  session.program().cubins.name_loaded(module);
}

void attribute_set(Session& session, const CUpti_CallbackData& /*call*/) {
  ++session.program().attribute_changes;
}

template <class Parameters>
void node_added(Session& session, const CUpti_CallbackData& call) {
  constexpr std::size_t most_kept = 1U << 16U;
  const auto& from = parameters<Parameters>(call);
  if (from.nodeParams->type != CU_GRAPH_NODE_TYPE_CONDITIONAL) return;
  const std::span bodies(from.nodeParams->conditional.phGraph_out, from.nodeParams->conditional.size);
  session.update([&](Program& program) {
    if (program.conditional_bodies.size() == most_kept) program.conditional_bodies.clear();
    program.conditional_bodies[*from.phGraphNode].assign(bodies.begin(), bodies.end());
  });
}

// Every call that reads a node's parameters takes the node first.
void node_read(Session& session, const CUpti_CallbackData& call) {
  constexpr std::size_t most_kept = 1U << 16U;
  session.update([&](Program& program) {
    program.nodes_read.insert(program.nodes_read.size() < most_kept ? parameters<CUgraphNode>(call)
                                                                    : nullptr);
  });
}

// A launch from the GPU has no call, and may have no records.
template <class Parameters>
bool is_for_device_launch(const Parameters& from) {
  if constexpr (requires { from.flags; }) {
    return (from.flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0;
  } else if constexpr (requires { from.instantiateParams; }) {
    return from.instantiateParams == nullptr ||
           (from.instantiateParams->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0;
  } else {
    return false;
  }
}

template <class Parameters>
void building(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<Parameters>(call);
  session.probe_graph(call.context, [&](GraphProber& prober) {
    if constexpr (requires { from.hGraphExec; }) {
      if (prober.knows(from.hGraphExec))
        this_threads = new Changes{prober.swap_in(from.hGraph, from.hGraphExec)};
    } else if (!is_for_device_launch(from)) {
      this_threads = new Changes{prober.swap_in(from.hGraph, nullptr)};
    }
  });
}

void not_built(Session& session, const CUpti_CallbackData& /*call*/) {
  const std::unique_ptr<Changes> changes = take_changes();
  if (!changes || GraphProber::swap_out(session.api(), changes->swapped)) return;
  session.update([](Program& program) {
    program.note(
        "The driver would not put a kernel back into a graph, which keeps its probed copy. That computes the "
        "same, but its counts may be wrong. Run again with --probes off.");
  });
}

template <class Parameters>
void built(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<Parameters>(call);
  if (this_threads != nullptr) {
    session.probe_graph(call.context, [&](GraphProber& prober) {
      if constexpr (requires { from.hGraphExec; }) {
        prober.add(from.hGraphExec, this_threads->swapped);
      } else {
        prober.add(*from.phGraphExec, this_threads->swapped);
      }
    });
  }
  not_built(session, call);
}

using NodeSet = cuGraphExecKernelNodeSetParams_v2_params;

// NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): CUPTI shows the driver's own parameters as constant
void node_setting(Session& session, const CUpti_CallbackData& call) {
  auto& from = const_cast<NodeSet&>(parameters<NodeSet>(call));
  if (from.nodeParams == nullptr) return;
  session.probe_graph(call.context, [&](GraphProber& prober) {
    auto changes = std::make_unique<Changes>();
    std::optional<ProbedNode>& node = changes->node;
    node = prober.set_node(from.hGraphExec, from.hNode, *from.nodeParams);
    if (!node) return;
    changes->programs_node = std::exchange(from.nodeParams, node->parameters.with_sums(node->shared_sums));
    this_threads = changes.release();
  });
}

void node_set(Session& /*session*/, const CUpti_CallbackData& call) {
  if (const std::unique_ptr<Changes> changes = take_changes())
    const_cast<NodeSet&>(parameters<NodeSet>(call)).nodeParams = changes->programs_node;
}
// NOLINTEND(cppcoreguidelines-pro-type-const-cast)

void probed_executable_ending(Session& session, const CUpti_CallbackData& call) {
  session.change_probed_graphs(
      [&](GraphProber& prober) { prober.remove(parameters<cuGraphExecDestroy_params>(call).hGraphExec); });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define LOADING(function) {FLOPSTAT_DRIVER(function), load_starting, module_loaded<function##_params>}
#define BUILDING(function) \
  {CUPTI_DRIVER_TRACE_CBID_##function, building<function##_params>, built<function##_params>, not_built}
// NOLINTEND(bugprone-macro-parentheses)

std::vector<Hook> probe_hooks() {
  return {
      LOADING(cuModuleLoad),
      LOADING(cuModuleLoadData),
      LOADING(cuModuleLoadDataEx),
      LOADING(cuModuleLoadFatBinary),
      LOADING(cuLibraryGetModule),
      LOADING(cuKernelGetFunction),
      {FLOPSTAT_DRIVER(cuFuncSetAttribute), nullptr, attribute_set},
      {FLOPSTAT_DRIVER(cuKernelSetAttribute), nullptr, attribute_set},
      {CUPTI_DRIVER_TRACE_CBID_cuGraphAddNode, nullptr, node_added<cuGraphAddNode_params>},
      {CUPTI_DRIVER_TRACE_CBID_cuGraphAddNode_v2, nullptr, node_added<cuGraphAddNode_v2_params>},
      {.on_success = node_added<cuGraphAddNode_v2_params>, .name = "cuGraphAddNode_v3"},
      {FLOPSTAT_DRIVER(cuGraphKernelNodeGetParams), node_read},
      {FLOPSTAT_DRIVER(cuGraphKernelNodeGetParams_v2), node_read},
      {.on_entry = node_read, .name = "cuGraphNodeGetParams"},
      BUILDING(cuGraphInstantiate),
      BUILDING(cuGraphInstantiate_v2),
      BUILDING(cuGraphInstantiateWithFlags),
      BUILDING(cuGraphInstantiateWithParams),
      BUILDING(cuGraphInstantiateWithParams_ptsz),
      BUILDING(cuGraphExecUpdate),
      BUILDING(cuGraphExecUpdate_v2),
      {CUPTI_DRIVER_TRACE_CBID_cuGraphExecKernelNodeSetParams_v2, node_setting, node_set, node_set},
      {CUPTI_DRIVER_TRACE_CBID_cuGraphExecDestroy, probed_executable_ending},
  };
}

}  // namespace flopstat
