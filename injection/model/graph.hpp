#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <unordered_map>

#include "model/launch_group.hpp"

namespace flopstat {

// All the CUDA graphs on a device whose kernel nodes do the same work.
struct Graph {
  struct Member {
    LaunchGroup launch_group;
    std::uint64_t nodes = 0;
  };

  Kernel whole;                                  // its `never_counted` bars measuring the graph as a whole
  LaunchGroup replays;                           // each is timed as the sum of its nodes
  std::map<const LaunchGroup*, Member> members;  // by twin
  std::uint64_t submitted = 0;
  std::set<RangeId> ranges;  // that it was launched in
  RangeId latest_range = no_range;
  bool moves_memory = false;       // by copy or memset nodes, whose bytes are no kernel's
  bool has_unknown_nodes = false;  // ran kernels that are not members, so its totals cannot be shared out
  // For NodeSampler.
  bool has_news = true;              // times or counts have come since it last looked
  std::uint64_t deferred_until = 0;  // of `submitted`
  bool unrolled = false;
  bool nodes_are_counted = false;

  // Files as lost the nodes of submitted replays that no record has come for.
  void give_up();
};

// A device's graphs. Its size is capped, and references into it stay valid.
class GraphBook {
 public:
  static constexpr std::size_t max_members = 8192;

  // `twins` has one entry for each node. Null if there is no room.
  Graph* find_or_add(std::vector<LaunchGroup*> twins);

  [[nodiscard]] const std::deque<Graph>& all() const { return graphs_; }
  [[nodiscard]] std::deque<Graph>& all() { return graphs_; }

 private:
  std::deque<Graph> graphs_;
  std::unordered_map<std::size_t, Graph*> by_hash_;
  std::size_t members_ = 0;
};

}  // namespace flopstat
