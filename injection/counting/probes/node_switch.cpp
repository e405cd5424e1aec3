#include "counting/probes/node_switch.hpp"

#include <algorithm>
#include <utility>

#include "state/node_reader.hpp"

namespace flopstat {
namespace {

// The first two launches show whether the count repeats.
bool is_due(GroupProbing& probing) {
  if (probing.submitted < 2) return true;
  if (probing.rechecks == 0) return false;
  --probing.rechecks;
  return true;
}

// Of a member that is in doubt.
constexpr std::uint64_t enough_checks = 16;

bool has_repeated(const LaunchGroup& launch_group) {
  if (launch_group.probing.agreeing < enough_checks) return false;
  const Stats amounts = launch_group.pooled_probes().amounts;
  return amounts.min == amounts.max;
}

}  // namespace

NodeSwitch::NodeSwitch(const Api& api, Prober& prober, CUgraph graph, std::span<const ProbedNode> nodes)
    : api_(api), prober_(prober), clone_(nullptr, api.cuGraphDestroy) {
  CUgraph clone = nullptr;
  FLOPSTAT_CHECK(api, cuGraphClone, &clone, graph);
  clone_.reset(clone);
  for (const ProbedNode& node : nodes) {
    if (node.work == ProbedNode::Work::varies) continue;
    nodes_.push_back({node, number_of(api, node.handle), node.shared_sums, node.shared_sums});
    FLOPSTAT_CHECK(api, cuGraphNodeFindInClone, &nodes_.back().handle, node.handle, clone);
  }
}

void NodeSwitch::sort_nodes(const GraphLayout& layout) {
  for (Node& node : nodes_) {
    LaunchGroup* const found = layout.find(node.kernel->symbol, node.geometry, node.number);
    if (found == nullptr) continue;
    Member& member = members_[&found->successor()];
    member.nodes.push_back(&node);
    member.is_in_doubt |= node.work == ProbedNode::Work::in_doubt;
    node.wanted = 0;
  }
  checked_in_doubt_ = std::chrono::steady_clock::now();
}

// Checks that follow each other closely would show little, and cost a small graph much.
bool NodeSwitch::is_time_for_those_in_doubt() {
  constexpr std::chrono::milliseconds between_checks{25};
  const auto now = std::chrono::steady_clock::now();
  if (now - checked_in_doubt_ < between_checks) return false;
  checked_in_doubt_ = now;
  return true;
}

void NodeSwitch::follow_doubt(LaunchGroup& launch_group, Member& member, bool is_check,
                              const GraphLayout& layout, std::vector<OwnSums>& own) {
  member.is_in_doubt = !is_check || !has_repeated(launch_group);
  for (Node* node : member.nodes) node->wanted = member.is_in_doubt ? node->shared_sums : 0;
  // A lost check keeps its sums for ever, so only so many are made up for.
  const std::uint64_t checks = enough_checks + std::min(launch_group.probing.lost, enough_checks);
  if (is_check && launch_group.probing.submitted < checks) probe_one(launch_group, member, layout, own);
}

bool NodeSwitch::before_launch(CUgraphExec executable, const GraphLayout& layout, std::uint32_t correlation,
                               bool is_check) {
  constexpr std::size_t few_ranges = 8;
  const bool is_first = !std::exchange(is_sorted_, true);
  if (is_first) sort_nodes(layout);
  bool has_changed = is_first || has_own_sums();
  for (const OwnSums& own : own_sums_) own.node->wanted = 0;
  std::vector<OwnSums> own_sums;
  const bool checks_those_in_doubt = is_time_for_those_in_doubt();
  for (auto& [launch_group, member] : members_) {
    if (member.stays_probed || launch_group->kernel().probing.state != KernelProbing::State::has_copy)
      continue;
    if (member.is_in_doubt) {
      follow_doubt(*launch_group, member, checks_those_in_doubt, layout, own_sums);
      has_changed |= !member.is_in_doubt;
      continue;
    }
    const bool in_new_range =
        member.ranges.size() < few_ranges && member.ranges.insert(layout.range()).second && !is_first;
    member.stays_probed = launch_group->is_overflow || needs_every_launch(*launch_group);
    if (!member.stays_probed && (is_due(launch_group->probing) || in_new_range || is_check))
      member.stays_probed =
          !probe_one(*launch_group, member, layout, own_sums) && launch_group->probing.submitted == 0;
    if (!member.stays_probed) continue;
    for (Node* node : member.nodes) node->wanted = node->shared_sums;
    has_changed = true;
  }
  if (!has_changed && own_sums.empty()) return true;
  layout.history().interrupt();
  const bool is_updated = update(executable);
  for (const OwnSums& own : own_sums) prober_.submit_node(own.probe, correlation, is_updated);
  if (is_updated) own_sums_ = std::move(own_sums);
  return is_updated;
}

bool NodeSwitch::probe_one(LaunchGroup& launch_group, const Member& member, const GraphLayout& layout,
                           std::vector<OwnSums>& own) {
  Node* const node = member.nodes[launch_group.probing.submitted % member.nodes.size()];
  LaunchGroup* const in_range = layout.find(node->kernel->symbol, node->geometry, node->number);
  const std::optional<Prober::NodeProbe> probe = prober_.probe_node(*in_range);
  if (!probe) return false;
  node->wanted = probe->sums;
  own.push_back({*probe, node});
  return true;
}

void NodeSwitch::end(CUgraphExec executable) {
  for (Node& node : nodes_) node.wanted = node.shared_sums;
  update(executable);
}

bool NodeSwitch::update(CUgraphExec executable) {
  const auto is_as_wanted = [](const Node& node) { return node.sums == node.wanted; };
  const auto set = [&](Node& node) {
    return is_as_wanted(node) || api_.cuGraphKernelNodeSetParams(
                                     node.handle, node.parameters.with_sums(node.wanted)) == CUDA_SUCCESS;
  };
  if (std::ranges::all_of(nodes_, is_as_wanted)) return true;
  CUgraphExecUpdateResultInfo result{};
  if (!std::ranges::all_of(nodes_, set) ||
      api_.cuGraphExecUpdate(executable, clone_.get(), &result) != CUDA_SUCCESS) {
    log_line("a graph could not be updated, and keeps the probes that it has");
    disown_counts();
    return false;
  }
  release_sums();
  for (Node& node : nodes_) node.sums = node.wanted;
  has_shared_sums_ =
      std::ranges::any_of(nodes_, [](const Node& node) { return node.sums == node.shared_sums; });
  return true;
}

void NodeSwitch::release_sums() {
  for (const OwnSums& own : std::exchange(own_sums_, {})) prober_.release_node(own.probe);
}

// Every later launch will add to the sums of one.
void NodeSwitch::disown_counts() {
  for (const OwnSums& own : own_sums_) {
    own.node->kernel->probing = {.refusal = "is in a graph that the driver would not update",
                                 .is_disproved = true};
  }
}

}  // namespace flopstat
