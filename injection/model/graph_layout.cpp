#include "model/graph_layout.hpp"

#include <algorithm>
#include <set>

namespace flopstat {
namespace {

std::size_t look_of(std::string_view symbol, const Geometry& geometry) {
  const std::hash<std::string_view> hash;
  const std::array extents = {geometry.grid, geometry.block};
  return hash(symbol) ^ hash({reinterpret_cast<const char*>(extents.data()), sizeof extents});
}

}  // namespace

std::optional<GraphLayout> GraphLayout::make(DeviceStats& stats, std::vector<Node> nodes) {
  GraphLayout layout;
  layout.size_ = nodes.size();
  std::erase_if(nodes, [](const Node& node) { return node.twin == nullptr; });
  std::unordered_map<std::size_t, std::vector<Node>> groups;
  for (const Node& node : nodes) groups[look_of(node.twin->kernel().symbol, node.geometry)].push_back(node);

  const auto all_alike = [](const std::vector<Node>& group) {
    return std::ranges::all_of(group, [&](const Node& node) { return node.twin == group.front().twin; });
  };
  std::vector<LaunchGroup*> twins;
  for (auto& [look, group] : groups) {
    std::set<std::uint32_t> ids;
    const bool numbered =
        std::ranges::all_of(group, [&](const Node& node) { return node.id && ids.insert(*node.id).second; });
    LaunchGroup* const stand_in =
        numbered || all_alike(group) ? nullptr : &stats.overflow_of(*group.front().twin->shape);
    for (Node& node : group) {
      if (stand_in != nullptr) node.twin = stand_in;
      twins.push_back(node.twin);
    }
  }
  layout.graph_ = twins.empty() ? nullptr : stats.graphs().find_or_add(std::move(twins));
  if (layout.graph_ == nullptr) return std::nullopt;

  layout.graph_->has_unknown_nodes |= nodes.size() < layout.size_;
  const auto launch_group_of = [&](const Node& node) {
    return &layout.graph_->members.at(node.twin).launch_group;
  };
  for (const auto& [look, group] : groups) {
    Lookalikes& entry = (*layout.by_look_)[look];
    if (all_alike(group)) {
      entry.only = launch_group_of(group.front());
    } else {
      for (const Node& node : group) entry.by_id[node.id.value_or(0)] = launch_group_of(node);
    }
  }
  return layout;
}

std::shared_ptr<const GraphLayout> GraphLayout::in_range(RangeId range) const {
  const auto layout = std::make_shared<GraphLayout>(*this);
  layout->range_ = range;
  return layout;
}

LaunchGroup* GraphLayout::find(std::string_view symbol, const Geometry& geometry, std::uint32_t id) const {
  const auto group = by_look_->find(look_of(symbol, geometry));
  if (group == by_look_->end()) return nullptr;
  const auto node = group->second.by_id.find(id);
  LaunchGroup* const launch_group = node == group->second.by_id.end() ? group->second.only : node->second;
  return launch_group == nullptr || range_ == no_range ? launch_group : &launch_group->part(range_);
}

}  // namespace flopstat
