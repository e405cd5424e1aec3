#include "counting/counters/graph_sampler.hpp"

#include "counting/counters/costs.hpp"

namespace flopstat {

Action GraphSampler::decide(Graph& graph, const std::function<void()>& free_counters) {
  Kind& replays = graph.replays;
  // A measured launch takes the duration of the one before, which must not be the first, cold one.
  if (++replays.schedule.launches <= 2 || graph.whole.never_counted || graph.has_unknown_nodes)
    return Action::trace;
  if (replays.last_seconds && replays.needs.required() == 0) return Action::trace;
  if (windows_.unavailable() || deferred(replays) || !windows_.may_pause_at(replays.schedule.launches))
    return Action::trace;
  const auto affordable = [&] {
    return budget_.affords(cost::whole_graph, share(replays, ledger_), gpu_.now());
  };
  if (replays.last_seconds ? !affordable() : budget_.left(gpu_.now()) < cost::whole_graph)
    return defer(replays, Obstacle::budget);
  if (is_kept_for_timers(replays, gpu_)) return defer(replays, Obstacle::timed);
  if (!windows_.wait_for_idle()) return defer(replays, Obstacle::gpu_busy);

  gpu_.collect_times();
  if (!replays.last_seconds || !affordable()) return defer(replays, Obstacle::budget);
  if (replays.needs.required() == 0 || graph.has_unknown_nodes) return Action::trace;
  free_counters();
  if (!windows_.open({.passes = just(first_of(replays.needs.required())), .whole_graph = true}))
    return Action::trace;
  if (replays.needs.recount) ++replays.bands[replays.current].recounts;
  windows_.begin_launch();
  launch_start_ = gpu_.now();
  return Action::count;
}

void GraphSampler::after_launch(Graph& graph, Action action, bool succeeded) {
  if (action != Action::count) return;
  windows_.end_launch(graph.replays, succeeded);
  windows_.end_epoch();
  if (succeeded) ledger_.add_untraced_nodes(graph, launch_start_);
}

}  // namespace flopstat
