#include "counting/probes/graph_prober.hpp"

#include <algorithm>
#include <utility>

#include "host/manners.hpp"
#include "state/node_reader.hpp"

namespace flopstat {
namespace {

bool varies(const ProbedNode& node) { return node.work == ProbedNode::Work::varies; }

}  // namespace

GraphProber::Swapped GraphProber::swap_in(CUgraph graph, CUgraphExec updated) {
  // An executable that the program keeps updating would be cloned each time, for nothing.
  constexpr std::uint64_t worth_a_clone = 16;
  Swapped swapped;
  try {
    Contents contents;
    add_contents(graph, false, contents);
    for (CUgraphNode node : contents.nested_kernels) swap_kernel(node, contents.has_conditions, swapped);
    // A nested node's record cannot be told from its like's.
    const bool can_switch = contents.is_plain && swapped.nodes.empty() &&
                            (updated == nullptr || executables_.at(updated).launches >= worth_a_clone);
    for (CUgraphNode node : contents.kernels) swap_kernel(node, contents.has_conditions, swapped);
    if (can_switch && !std::ranges::all_of(swapped.nodes, varies))
      swapped.node_switch = std::make_unique<NodeSwitch>(api_, prober_, graph, swapped.nodes);
  } catch (const CudaError& error) {
    log_line("while probing a graph: ", error.what());
  }
  return swapped;
}

// NOLINTNEXTLINE(misc-no-recursion): graphs nest
void GraphProber::add_contents(CUgraph graph, bool is_nested, Contents& contents) const {
  for (CUgraphNode node : nodes_of(api_, graph)) {
    CUgraphNodeType type{};
    FLOPSTAT_CHECK(api_, cuGraphNodeGetType, node, &type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      (is_nested ? contents.nested_kernels : contents.kernels).push_back(node);
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      add_contents(child_of(api_, node), true, contents);
    } else if (type != CU_GRAPH_NODE_TYPE_MEMCPY && type != CU_GRAPH_NODE_TYPE_MEMSET &&
               type != CU_GRAPH_NODE_TYPE_EMPTY) {
      contents.is_plain = false;
    }
    if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL && program_.conditional_bodies.contains(node)) {
      contents.has_conditions = true;
      for (CUgraph body : program_.conditional_bodies.at(node)) add_contents(body, true, contents);
    }
  }
}

void GraphProber::swap_kernel(CUgraphNode node, bool has_no_twin, Swapped& swapped) {
  if (program_.nodes_read.contains(node) || program_.nodes_read.contains(nullptr)) return;
  CUDA_KERNEL_NODE_PARAMS present{};
  if (api_.cuGraphKernelNodeGetParams(node, &present) != CUDA_SUCCESS || present.extra != nullptr) return;
  std::optional<ProbedNode> probed = with_copy(node, present, has_no_twin);
  const auto set = [&](CUdeviceptr sums) {
    return api_.cuGraphKernelNodeSetParams(node, probed->parameters.with_sums(sums)) == CUDA_SUCCESS;
  };
  // The first call changes nothing, and shows that the driver will take the original back.
  if (probed && set(0) && set(probed->shared_sums)) swapped.nodes.push_back(*std::move(probed));
}

bool GraphProber::swap_out(const Api& api, Swapped& swapped) {
  const auto restore = [&](ProbedNode& node) {
    return api.cuGraphKernelNodeSetParams(node.handle, node.parameters.with_sums(0)) == CUDA_SUCCESS;
  };
  return std::ranges::count_if(swapped.nodes, restore) == std::ssize(swapped.nodes);
}

void GraphProber::add(CUgraphExec executable, Swapped& swapped) {
  const auto stays_probed = [&](const ProbedNode& node) { return !swapped.node_switch || varies(node); };
  executables_[executable] = {std::ranges::any_of(swapped.nodes, stays_probed),
                              std::move(swapped.node_switch)};
}

std::optional<ProbedNode> GraphProber::set_node(CUgraphExec executable, CUgraphNode node,
                                                const CUDA_KERNEL_NODE_PARAMS& wanted) {
  std::optional<ProbedNode> probed = knows(executable) ? with_copy(node, wanted, false) : std::nullopt;
  if (probed) executables_.at(executable).has_fixed_probes = true;
  return probed;
}

std::optional<ProbedNode> GraphProber::with_copy(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& wanted,
                                                 bool has_no_twin) {
  CUkernelNodeAttrValue cluster{};
  CUkernelNodeAttrValue cooperative{};
  CUkernelNodeAttrValue updatable{};
  const auto read = [&](CUkernelNodeAttrID which, CUkernelNodeAttrValue& value) {
    return api_.cuGraphKernelNodeGetAttribute(node, which, &value) == CUDA_SUCCESS;
  };
  LaunchCall call = launch_of(wanted);
  if (call.function == nullptr || (wanted.ctx != nullptr && wanted.ctx != context_)) return std::nullopt;
  const KernelTable::Entry& entry = kernels_.find(call.function);
  const KernelProbing& probing = entry.kernel->probing;
  if (probing.state == KernelProbing::State::wanted) prober_.prepare(entry);
  if (has_no_twin && probing.state == KernelProbing::State::no_arithmetic && entry.loads == 1)
    device_.without_arithmetic.insert(entry.kernel->symbol);
  KernelCopy* const copy = prober_.copy_of(*entry.kernel);
  // Nothing would bring its constants up to date.
  if (copy == nullptr || !copy->code().constants.empty() ||
      !read(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, cluster) ||
      !read(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, cooperative) ||
      !read(CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, updatable) ||
      updatable.deviceUpdatableKernelNode.deviceUpdatable != 0) {
    return std::nullopt;
  }
  call.cluster = {cluster.clusterDim.x, cluster.clusterDim.y, cluster.clusterDim.z};
  call.cooperative = cooperative.cooperative != 0;
  std::vector<void*> arguments;
  if (!copy->list_arguments(call, nullptr, arguments) || !copy->can_run(call, program_.attribute_changes))
    return std::nullopt;

  const LaunchGroup& twin = kernels_.work_of_node(entry, call).launch_group->successor();
  ProbedNode::Work work = probing.is_steered ? ProbedNode::Work::in_doubt : ProbedNode::Work::steady;
  if (prober_.probes_all() || twin.is_overflow || twin.probing.must_agree > 0 ||
      (probing.has_varied && (probing.is_steered || needs_every_launch(twin))))
    work = ProbedNode::Work::varies;
  // More registers would cost too much in every launch.
  const bool twin_will_do =
      work == ProbedNode::Work::steady || (copy->code().takes_registers && !prober_.probes_all());
  if (twin_will_do && twin.probing.submitted > 0 && !has_no_twin) return std::nullopt;
  const std::optional<CUdeviceptr> sums =
      prober_.sums_for_nodes(device_.probed_nodes(entry.kernel->symbol, call.geometry), *entry.kernel);
  if (!sums) return std::nullopt;
  return ProbedNode{node,          entry.kernel,
                    call.geometry, {wanted, arguments, entry.argument_sizes, copy->function()},
                    *sums,         work};
}

NodeProbes GraphProber::before_launch(CUgraphExec executable, const GraphLayout* layout,
                                      std::uint32_t correlation) {
  if (layout == nullptr) stop_switching(executable);
  const auto found = executables_.find(executable);
  if (found == executables_.end()) return NodeProbes::none;
  auto& [has_fixed_probes, node_switch, launches] = found->second;
  ++launches;
  if (node_switch && layout != nullptr) {
    // One launch between two checks gives the undisturbed time.
    const bool is_check = !node_switch->has_own_sums() && is_time_to_check(layout->graph());
    if (!node_switch->before_launch(executable, *layout, correlation, is_check)) {
      has_fixed_probes |= node_switch->has_shared_sums() || node_switch->has_own_sums();
      node_switch.reset();
    }
  }
  const bool has_shared_sums = has_fixed_probes || (node_switch && node_switch->has_shared_sums());
  if (has_shared_sums) device_.stats.probed_replays().add(correlation);
  if (node_switch && node_switch->has_own_sums()) return NodeProbes::own_sums;
  return has_shared_sums ? NodeProbes::shared_sums : NodeProbes::none;
}

// A check takes two updates, which can cost as much as several launches.
bool GraphProber::is_time_to_check(const Graph& graph) {
  constexpr std::uint64_t rarest = 1024;
  return random_.one_in(std::clamp<std::uint64_t>(graph.submitted / 2, 2, rarest));
}

void GraphProber::stop_switching(CUgraphExec executable) {
  const auto found = executables_.find(executable);
  if (found == executables_.end() || !found->second.node_switch) return;
  const ThreadStateGuard guard;
  const CurrentContext current(api_, context_);
  std::exchange(found->second.node_switch, nullptr)->end(executable);
  found->second.has_fixed_probes = true;
}

void GraphProber::remove(CUgraphExec executable) {
  const auto entry = executables_.extract(executable);
  if (entry && entry.mapped().node_switch) entry.mapped().node_switch->release_sums();
}

}  // namespace flopstat
