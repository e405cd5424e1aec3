#include "counting/counters/node_sampler.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "common/likeness.hpp"
#include "counting/counters/costs.hpp"
#include "counting/counters/schedule.hpp"
#include "model/needs.hpp"

namespace flopstat {
namespace {

bool twin_will_do(const Graph::Member& member) {
  const LaunchGroup& node = member.launch_group;
  const LaunchGroup& twin = node.twin->successor();
  if (node.buckets.empty() || node.shape->credits.contains(captured)) return true;
  return !twin.is_overflow && std::ranges::any_of(twin.buckets, [&](const DurationBucket& bucket) {
    return bucket.sums_by_pass.contains(instruction_pass) &&
           within_factor(bucket.time().mean(), node.buckets[node.current].time().mean(), reach_of_a_twin,
                         counter_overhead);
  });
}

// A counted node is taken to have lasted as long as the latest of its launch group. So those must not take
// turns between durations within each replay.
bool has_one_duration(const Graph::Member& member) {
  return member.launch_group.visits() * member.nodes < member.launch_group.traced_launches();
}

}  // namespace

std::optional<std::size_t> NodeSampler::pass_for(Graph& graph) {
  // A graph that is made anew for each launch is left alone.
  if (graph.submitted == 0 || graph.has_unknown_nodes || batches_.unavailable()) return std::nullopt;
  if (graph.submitted < graph.deferred_until || !batches_.may_pause_at(graph.submitted)) return std::nullopt;
  if (!std::exchange(graph.has_news, false) || budget_.left(gpu_.now()) <= 0) return std::nullopt;
  if (graph.replays.last_seconds && !review(graph)) return std::nullopt;
  if (is_kept_for_timers(graph.replays, gpu_)) {
    graph.has_news = true;
    return std::nullopt;
  }
  // The latest durations say which bucket this launch belongs to, and can change what is needed.
  const std::optional<std::size_t> pass = refresh_times(graph) ? review(graph) : std::nullopt;
  if (!pass) return std::nullopt;
  for (auto& [twin, member] : graph.members) {
    if (member.launch_group.needs.recount)
      ++member.launch_group.buckets[member.launch_group.current].recounts;
  }
  graph.unrolled = graph.has_news = true;
  return pass;
}

bool NodeSampler::refresh_times(Graph& graph) {
  if (!batches_.wait_for_idle()) {
    graph.deferred_until = graph.submitted + (graph.submitted / 4) + 1;
    return false;
  }
  gpu_.collect_times();
  return true;
}

std::optional<std::size_t> NodeSampler::review(Graph& graph) {
  const auto members = std::views::values(graph.members);
  graph.nodes_are_counted = false;
  if (!graph.unrolled && std::ranges::all_of(members, twin_will_do)) return std::nullopt;
  if (graph.has_unknown_nodes || !std::ranges::all_of(members, has_one_duration)) return std::nullopt;

  Needs all;
  for (Graph::Member& member : members) {
    Needs& needs = member.launch_group.needs;
    needs = needs_of(member.launch_group, chip_);
    needs.for_flops |= needs.to_confirm;  // no duration shows whether a patched launch was typical
    all.for_flops |= needs.for_flops;
    all.for_bytes |= needs.for_bytes;
  }
  graph.nodes_are_counted = all.required() == 0;
  if (graph.nodes_are_counted) return std::nullopt;
  const PassSet present = batches_.config().value_or(CounterConfig{}).passes & all.required();
  const PassSet most_needed = all.for_flops != 0 ? all.for_flops : all.for_bytes;
  const std::size_t pass = first_of(present != 0 ? present : most_needed);
  return affords(graph, pass) ? std::optional(pass) : std::nullopt;
}

bool NodeSampler::affords(const Graph& graph, std::size_t pass) {
  if (pass == instruction_pass && graph.replays.last_seconds > batches_.longest_to_patch()) return false;
  const CounterConfig config{.passes = just(pass)};
  double seconds = cost::batch(pass) + (batches_.config() == config ? 0 : cost::config);
  double share_in_need = 0;
  for (const auto& [twin, member] : graph.members) {
    const double each = cost::launch(pass, member.launch_group.last_seconds.value_or(0)) +
                        (cost::batch(pass) / static_cast<double>(config.capacity()));
    seconds += each * static_cast<double>(member.nodes);
    if ((member.launch_group.needs.required() & config.passes) != 0)
      share_in_need += share(member.launch_group, stats_);
  }
  return budget_.affords(seconds, share_in_need, gpu_.now());
}

}  // namespace flopstat
