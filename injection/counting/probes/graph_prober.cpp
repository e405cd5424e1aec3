#include "counting/probes/graph_prober.hpp"

namespace flopstat {
namespace {

CUfunction function_of(const CUDA_KERNEL_NODE_PARAMS& parameters) {
  return parameters.func != nullptr ? parameters.func : reinterpret_cast<CUfunction>(parameters.kern);
}

}  // namespace

GraphProber::Swapped GraphProber::swap_in(CUgraph graph) {
  Contents contents;
  add_contents(graph, contents);
  Swapped swapped;
  for (CUgraphNode node : contents.kernels) swap_kernel(node, contents.has_conditions, swapped);
  return swapped;
}

// NOLINTNEXTLINE(misc-no-recursion): graphs nest
void GraphProber::add_contents(CUgraph graph, Contents& contents) const {
  std::size_t count = 0;
  if (api_.cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return;
  std::vector<CUgraphNode> nodes(count);
  if (api_.cuGraphGetNodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return;
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = nullptr;
    api_.cuGraphNodeGetType(node, &type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      contents.kernels.push_back(node);
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
               api_.cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS) {
      add_contents(child, contents);
    } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL && program_.conditional_bodies.contains(node)) {
      contents.has_conditions = true;
      for (CUgraph body : program_.conditional_bodies.at(node)) add_contents(body, contents);
    }
  }
}

void GraphProber::swap_kernel(CUgraphNode node, bool has_no_twin, Swapped& swapped) {
  if (program_.nodes_read.contains(node) || program_.nodes_read.contains(nullptr)) return;
  CUDA_KERNEL_NODE_PARAMS present{};
  NodeParameters probed;
  if (api_.cuGraphKernelNodeGetParams(node, &present) != CUDA_SUCCESS || present.extra != nullptr ||
      !replace(node, present, has_no_twin, probed)) {
    return;
  }
  // The node owns the arguments that it has shown, and frees them when it gets others.
  NodeParameters& original = swapped.emplace_back(node, NodeParameters{present}).second;
  for (const std::size_t size : kernels_.find(function_of(present)).argument_sizes) {
    const std::size_t index = original.list.size();
    const auto* bytes = static_cast<const std::byte*>(present.kernelParams[index]);
    probed.list[index] =
        original.list.emplace_back(original.arguments.emplace_back(bytes, bytes + size).data());
  }
  original.parameters.kernelParams = original.list.data();
  if (api_.cuGraphKernelNodeSetParams(node, &probed.parameters) != CUDA_SUCCESS) swapped.pop_back();
}

void GraphProber::swap_out(const Api& api, const Swapped& swapped) {
  for (const auto& [node, original] : swapped) api.cuGraphKernelNodeSetParams(node, &original.parameters);
}

bool GraphProber::replace(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& wanted, bool has_no_twin,
                          NodeParameters& probed) {
  CUkernelNodeAttrValue cluster{};
  CUkernelNodeAttrValue updatable{};
  const auto read = [&](CUkernelNodeAttrID which, CUkernelNodeAttrValue& value) {
    return api_.cuGraphKernelNodeGetAttribute(node, which, &value) == CUDA_SUCCESS;
  };
  if (function_of(wanted) == nullptr || (wanted.ctx != nullptr && wanted.ctx != context_)) return false;
  const KernelTable::Entry& entry = kernels_.find(function_of(wanted));
  if (entry.kernel->probing.state == KernelProbing::State::wanted) prober_.prepare(entry);
  if (has_no_twin && entry.kernel->probing.state == KernelProbing::State::no_arithmetic && entry.loads == 1)
    device_.without_arithmetic.insert(entry.kernel->symbol);
  KernelCopy* const copy = prober_.copy_of(*entry.kernel);
  // Nothing would bring its constants up to date, and more registers would cost in every launch.
  if (copy == nullptr || !copy->code().constants.empty() || copy->code().takes_registers ||
      !read(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, cluster) ||
      !read(CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, updatable) ||
      updatable.deviceUpdatableKernelNode.deviceUpdatable != 0) {
    return false;
  }
  const LaunchCall call{.function = function_of(wanted),
                        .geometry = geometry_of(wanted),
                        .cluster = {cluster.clusterDim.x, cluster.clusterDim.y, cluster.clusterDim.z},
                        .arguments = wanted.kernelParams,
                        .extra = wanted.extra};
  if (!copy->list_arguments(call, &probed.sums, probed.list) ||
      !copy->can_run(call, program_.attribute_changes))
    return false;
  const LaunchGroup& twin = kernels_.work_of_node(entry, call).launch_group->successor();
  const bool twin_will_do = twin.probing.submitted > 0 && !twin.is_overflow &&
                            !entry.kernel->probing.is_steered && !needs_every_launch(twin);
  if (twin_will_do && !has_no_twin && !prober_.probes_all()) return false;

  const std::optional<CUdeviceptr> sums =
      prober_.sums_for_nodes(device_.probed_nodes(entry.kernel->symbol, call.geometry), *entry.kernel);
  if (!sums) return false;
  probed.sums = *sums;
  probed.parameters = wanted;
  probed.parameters.func = copy->function();
  probed.parameters.kern = nullptr;
  probed.parameters.kernelParams = probed.list.data();
  probed.parameters.extra = nullptr;
  return true;
}

}  // namespace flopstat
