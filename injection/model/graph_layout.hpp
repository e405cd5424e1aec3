#pragma once

#include <memory>
#include <string_view>

#include "model/device_stats.hpp"
#include "model/replay_history.hpp"

namespace flopstat {

// The kernel nodes of one executable graph, between two updates. Tells which of them a trace record is from.
class GraphLayout {
 public:
  struct Node {
    LaunchGroup* twin;  // null if the node was not selected
    Geometry geometry;
    std::optional<std::uint32_t> id;  // absent in a child graph, whose nodes are numbered afresh
  };

  // Nothing if no node was selected, or the stats have no room for the graph.
  static std::optional<GraphLayout> make(DeviceStats& stats, std::vector<Node> nodes);

  // The same nodes, for a replay in that NVTX range.
  [[nodiscard]] std::shared_ptr<const GraphLayout> in_range(RangeId range) const;

  [[nodiscard]] Graph& graph() const { return *graph_; }
  [[nodiscard]] RangeId range() const { return range_; }
  [[nodiscard]] ReplayHistory& history() const { return *history_; }
  // The records that one replay gives.
  [[nodiscard]] std::size_t size() const { return size_; }
  // Null if it is none of the wanted nodes.
  [[nodiscard]] LaunchGroup* find(std::string_view symbol, const Geometry& geometry, std::uint32_t id) const;

 private:
  // Nodes with one kernel and geometry.
  struct Lookalikes {
    LaunchGroup* only = nullptr;  // if they all do the same work
    std::unordered_map<std::uint32_t, LaunchGroup*> by_id;
  };
  using ByLook = std::unordered_map<std::size_t, Lookalikes>;

  Graph* graph_ = nullptr;
  std::size_t size_ = 0;
  RangeId range_ = no_range;
  std::shared_ptr<ByLook> by_look_ = std::make_shared<ByLook>();
  std::shared_ptr<ReplayHistory> history_ = std::make_shared<ReplayHistory>();
};

}  // namespace flopstat
