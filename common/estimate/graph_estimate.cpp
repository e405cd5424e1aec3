#include "graph_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/likeness.hpp"

namespace flopstat {
namespace {

// A node whose duration is further than this from a counted one is unknown. See also reach_of_a_twin.
constexpr double reach_of_other_arguments = 1.1;
// Of a graph's time. If more was spent at durations that were never measured, its total is unknown.
constexpr double most_unmeasured = 0.05;
// Of a graph's total. Within this, the total confirms what its nodes took from their twins.
constexpr double agreement = 0.005;

bool any_counted(const Records& records, Group group) {
  return std::ranges::any_of(records,
                             [&](const WorkRecord* work) { return work->readings[group].has_value(); });
}

bool counted_near(const WorkRecord& work, const Records& others, Group group, double reach) {
  return work.time.count > 0 && std::ranges::any_of(others, [&](const WorkRecord* other) {
           return other->readings[group] && other->time.count > 0 &&
                  within_factor(work.time.mean(), other->time.mean(), reach, counter_overhead);
         });
}

Estimate total_of(const Records& graph, Group group) {
  Estimate total{.basis = Basis::sampled};
  double seconds = 0;
  double unmeasured = 0;
  for (const WorkRecord* bucket : graph) {
    const Estimate part = estimate_bucket(*bucket, {graph, {}, true}, group);
    if (part.basis == Basis::uncounted) return {};
    total.counts += part.counts;
    total.error += part.error;
    seconds += seconds_of(*bucket, graph);
    if (!counted_near(*bucket, graph, group, reach_of_a_twin)) unmeasured += seconds_of(*bucket, graph);
  }
  return unmeasured <= most_unmeasured * seconds ? total : Estimate{};
}

struct Node {
  const WorkRecord* work;
  Estimate* estimate;
  double seconds;

  [[nodiscard]] bool known() const { return estimate->basis != Basis::uncounted; }
};

// Gives the nodes `rest`, in proportion to what they seemed to do. An unknown one goes by its time.
void share_out(const Counts& rest, double error, const std::vector<Node>& nodes, Group group) {
  double seconds = 0;
  for (const Node& node : nodes) seconds += node.seconds;
  if (seconds == 0) return;
  const auto guess = [&](const Node& node) {
    return node.known() ? node.estimate->counts : rest * (node.seconds / seconds);
  };
  Counts guessed;
  for (const Node& node : nodes) guessed += guess(node);
  const bool one_row = std::ranges::all_of(nodes, [&](const Node& node) {
    return node.work->kernel == nodes.front().work->kernel &&
           node.work->geometry == nodes.front().work->geometry;
  });

  for (const Node& node : nodes) {
    const Counts before = guess(node);
    Counts share;
    for (const Counter counter : all_of<Counter>) {
      share[counter] = rest[counter] *
                       (guessed[counter] > 0 ? before[counter] / guessed[counter] : node.seconds / seconds);
    }
    // Time says nothing about a node's instructions.
    if (group == group_of(Counter::special))
      share[Counter::special] = node.known() ? before[Counter::special] : unread;
    const double size = amount(share, group);
    const double doubt = node.known() ? node.estimate->error + std::abs(size - amount(before, group)) : size;
    *node.estimate = {.basis = Basis::sampled,
                      .counts = share,
                      .error = size > 0 ? error * size / amount(rest, group) : 0,
                      .sharing_error = one_row ? 0 : doubt};
  }
}

// Tensor counts of the same work do not vary, so nodes with a twin keep theirs unless the total denies it.
void reconcile(const Estimate& total, std::vector<Node> nodes, Group group) {
  Counts open = total.counts;
  std::erase_if(nodes, [&](const Node& node) {
    if (node.estimate->basis == Basis::exact) open += node.estimate->counts * -1;
    return node.estimate->basis == Basis::exact;
  });
  Counts rest = open;
  std::vector<Node> loose;
  for (const Node& node : nodes) {
    if (group == Group::tensor && node.estimate->same_each_launch) {
      rest += node.estimate->counts * -1;
    } else {
      loose.push_back(node);
    }
  }
  const double tolerance = agreement * amount(total.counts, group);
  const bool denied = std::ranges::any_of(
      rest.values, [&](double left) { return left < -tolerance || (loose.empty() && left > tolerance); });
  if (denied) rest = open;
  for (double& left : rest.values) left = std::max(left, 0.0);
  share_out(rest, total.error, denied ? nodes : loose, group);
}

}  // namespace

void estimate_node(const WorkRecord& node, const Kin& kin, const Records& twin, WorkEstimate& result) {
  for (const Group group : all_of<Group>) {
    Records same_work = twin;
    if (any_counted(kin.launch_group, group))
      same_work.insert(same_work.end(), kin.launch_group.begin(), kin.launch_group.end());
    const bool counted = any_counted(same_work, group);
    if (node.readings[group] || counted_near(node, counted ? same_work : kin.shape, group,
                                             counted ? reach_of_a_twin : reach_of_other_arguments)) {
      result.groups[group] = estimate_bucket(node, {same_work, kin.shape, false, kin.on_shared_gpu}, group);
    } else if (counted && group != Group::memory && node.time.count > 0 &&
               node.skip_reason == SkipReason::graph) {
      result.skip_reason = SkipReason::graph_changed;
    }
  }
}

void share_graph_totals(const Profile& profile, std::span<WorkEstimate> estimates) {
  std::map<std::uint64_t, Records> graphs;
  for (const WorkRecord& replays : profile.graphs) graphs[replays.launch_group].push_back(&replays);
  for (const Group group : {Group::tensor, Group::memory}) {
    std::map<std::uint64_t, std::vector<Node>> nodes;
    for (std::size_t index = 0; index < profile.work.size(); ++index) {
      const WorkRecord& work = profile.work[index];
      WorkEstimate& estimate = estimates[index];
      if (work.node)
        nodes[work.node->graph].push_back({&work, &estimate.groups[group], estimate.seconds.value_or(0)});
    }
    for (const auto& [id, replays] : graphs) {
      const Estimate total = total_of(replays, group);
      // With a node's records lost, there is no telling how much is its share.
      const bool timed = std::ranges::all_of(nodes[id], [](const Node& node) { return node.seconds > 0; });
      if (total.basis != Basis::uncounted && timed) reconcile(total, std::move(nodes[id]), group);
    }
  }
}

}  // namespace flopstat
