#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/graph.hpp"
#include "model/replay_pattern.hpp"

namespace flopstat {

// The copies of each graph's latest traced launch. They stand for those of a counted one, which has no
// records.
class GraphCopies {
 public:
  void expect(const Graph& graph, std::uint32_t correlation) {
    if (!graph.moves_memory) return;
    Launch& latest = by_graph_[&graph];
    by_correlation_.erase(latest.correlation);
    latest = {correlation};
    by_correlation_[correlation] = &latest;
  }
  // Ignores any other copy.
  void add(std::uint32_t correlation, const ReplayPattern::Copy& copy) {
    if (const auto found = by_correlation_.find(correlation); found != by_correlation_.end())
      found->second->copies.push_back(copy);
  }
  [[nodiscard]] std::span<const ReplayPattern::Copy> of(const Graph& graph) const {
    const auto found = by_graph_.find(&graph);
    if (found == by_graph_.end()) return {};
    return found->second.copies;
  }

 private:
  struct Launch {
    std::uint32_t correlation = 0;
    std::vector<ReplayPattern::Copy> copies{};
  };

  std::unordered_map<const Graph*, Launch> by_graph_;
  std::unordered_map<std::uint32_t, Launch*> by_correlation_;
};

}  // namespace flopstat
