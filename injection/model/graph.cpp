#include "model/graph.hpp"

#include <algorithm>
#include <string_view>

namespace flopstat {

void Graph::give_up() {
  if (has_unknown_nodes) return;  // some of them may be the missing nodes
  for (auto& [twin, member] : members) {
    std::uint64_t filed = 0;
    for (const DurationBucket& bucket : member.launch_group.buckets) filed += bucket.launches;
    for (; filed < submitted * member.nodes; ++filed) member.launch_group.add_untraced(latest_range, true);
  }
}

Graph* GraphBook::find_or_add(std::vector<LaunchGroup*> twins) {
  std::ranges::sort(twins);
  const auto bytes = std::as_bytes(std::span(twins));
  const std::size_t hash =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  if (const auto known = by_hash_.find(hash); known != by_hash_.end()) return known->second;
  if (members_ >= max_members) return nullptr;

  Graph& graph = graphs_.emplace_back();
  graph.whole.symbol = "a CUDA graph";
  graph.whole.is_graph = true;
  graph.whole.overflow.kernel = &graph.whole;
  graph.replays.shape = &graph.whole.overflow;
  for (LaunchGroup* twin : twins) {
    Graph::Member& member = graph.members[twin];
    ++member.nodes;
    member.launch_group.shape = twin->shape;
    member.launch_group.twin = twin;
    member.launch_group.is_overflow = twin->is_overflow;
    member.launch_group.skip_reason = SkipReason::graph;
    graph.whole.code |= twin->kernel().code;
  }
  members_ += graph.members.size();
  return by_hash_[hash] = &graph;
}

}  // namespace flopstat
