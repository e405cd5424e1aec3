#include "counting/counters/graph_sampler.hpp"

#include "counting/counters/costs.hpp"
#include "model/needs.hpp"

namespace flopstat {

Action GraphSampler::decide(Graph& graph, const std::function<void()>& free_counters) {
  LaunchGroup& replays = graph.replays;
  // A measured launch takes the duration of the one before, which must not be the first, cold one.
  if (++replays.schedule.launches <= 2 || graph.whole.never_counted || graph.has_unknown_nodes)
    return Action::trace;
  drop_refused(replays.needs, *stats_.chip());
  if (replays.last_seconds && replays.needs.required() == 0) return Action::trace;
  if (batches_.unavailable() || deferred(replays) || !batches_.may_pause_at(replays.schedule.launches))
    return Action::trace;
  const auto affordable = [&] {
    return budget_.affords(cost::whole_graph, share(replays, stats_), gpu_.now());
  };
  if (replays.last_seconds ? !affordable() : budget_.left(gpu_.now()) < cost::whole_graph)
    return defer(replays, SkipReason::budget);
  if (is_kept_for_timers(replays, gpu_)) return defer(replays, SkipReason::timed);
  if (!batches_.wait_for_idle()) return defer(replays, SkipReason::gpu_busy);

  gpu_.collect_times();
  if (!replays.last_seconds || !affordable()) return defer(replays, SkipReason::budget);
  if (replays.needs.required() == 0 || graph.has_unknown_nodes) return Action::trace;
  free_counters();
  if (!batches_.open({.passes = just(first_of(replays.needs.required())), .whole_graph = true}))
    return Action::trace;
  if (replays.needs.recount) ++replays.buckets[replays.current].recounts;
  batches_.begin_launch();
  launch_start_ = gpu_.now();
  return Action::count;
}

void GraphSampler::after_launch(Graph& graph, Action action, bool succeeded) {
  if (action != Action::count) return;
  batches_.end_launch(graph.replays, succeeded);
  batches_.end_config();
  if (succeeded) stats_.add_untraced_nodes(graph, launch_start_);
}

}  // namespace flopstat
