#include "counting/counters/counter_source.hpp"

#include "counting/counters/counting_run.hpp"
#include "counting/counters/replay_hazards.hpp"
#include "counting/counters/sampler.hpp"
#include "host/manners.hpp"

namespace flopstat {

CounterSource::CounterSource(const Services& services)
    : services_(services), trial_(services.api, services.program, services.context) {
  const Chip* chip = services.device.stats.chip();
  if (chip == nullptr) return;
  const Settings& settings = services.settings;
  Gpu& gpu = *this;
  if (settings.plan) {
    policy_ = std::make_unique<CountingRun>(*settings.plan, *chip, gpu, services.clock);
  } else {
    graph_sampler_.emplace(gpu, services.clock);
    // The first run of --count exact only times ordinary launches.
    if (settings.count == CountMode::exact) return;
    policy_ = std::make_unique<Sampler>(settings.replay, *chip, gpu, services.clock);
  }
  unroller_.emplace(services.api, services.program, policy_->batches());
}

void CounterSource::before_launch(const LaunchCall& call, const KernelTable::Entry& entry,
                                  KernelTable::Work work, Decision& decision) {
  if (!policy_) return;
  // The policy goes by the numbers of launches, which the fast path leaves in the queue.
  if (policy_->passes_ahead(*work.launch_group) != UINT64_MAX) {
    const ThreadStateGuard guard;
    services_.correlator.take_launches();
    policy_->add_passed(services_.correlator.repeats_since());
  }
  if (policy_->passes_through(*work.launch_group)) return;
  const Program& program = services_.program;
  const auto [launch_group, communicates] = work;
  const ThreadStateGuard guard;
  const DelayClock::InHook hook(services_.clock, services_.tracer);
  call_ = call;
  argument_sizes_ = entry.argument_sizes;
  std::optional<SkipReason> skip_reason;
  // Waiting for the GPU would invalidate a capture on any stream.
  if (!program.captures.empty()) skip_reason = SkipReason::gpu_busy;
  if (program.is_under_torch_profiler) skip_reason = SkipReason::timed;
  if (launch_group->kernel().code.repeats_grid_barrier && can_be_signalled(program, call))
    skip_reason = SkipReason::waits;
  if (communicates) skip_reason = SkipReason::communication;
  try {
    decision.action = policy_->decide(*launch_group, skip_reason);
  } catch (const std::exception&) {
    end_trial(false);  // or the program's copies would wait for ever
    throw;
  }
}

void CounterSource::narrow(LaunchGroup& filed_under, Leeway& leeway) const {
  if (policy_) leeway.limit(policy_->passes_ahead(filed_under.successor()));
}

void CounterSource::before_graph(const GraphCall& call, const GraphLayout& layout,
                                 std::span<const GraphNode* const> nodes, Decision& decision) {
  const DelayClock::InHook hook(services_.clock, services_.tracer);
  Graph& graph = layout.graph();
  const Program& program = services_.program;
  const bool can_block = program.captures.empty() && !program.is_under_torch_profiler &&
                         decision.node_probes == NodeProbes::none;
  decision.unrolled = can_block && unroll(call, layout, nodes);
  ++graph.submitted;
  if (decision.unrolled) {
    decision.action = Action::count;
  } else if (can_block && graph_sampler_ && (nodes.empty() || !graph.nodes_are_counted)) {
    decision.action = graph_sampler_->decide(graph, [&] {
      if (policy_) policy_->stop();
    });
  }
}

bool CounterSource::unroll(const GraphCall& call, const GraphLayout& layout,
                           std::span<const GraphNode* const> nodes) {
  if (nodes.empty() || !unroller_) return false;
  const std::optional<std::size_t> pass = policy_->pass_for_nodes(layout.graph());
  if (!pass || !unroller_->begin(call, layout, nodes, *pass)) return false;
  // Its totals, if they are measured, must cover the same launches as its nodes.
  layout.graph().replays.add_untraced();
  return true;
}

void CounterSource::after_launch(const Decision& decision, std::uint32_t correlation, bool succeeded) {
  const DelayClock::InHook hook(services_.clock, services_.tracer);
  correlation_ = correlation;
  if (decision.unrolled && unroller_) {
    unroller_->end();
    if (succeeded) return;
    services_.program.note(
        "A graph's launch failed after its kernels had been run one by one, to count them.");
    unroller_.reset();
  } else if (decision.graph != nullptr) {
    if (!succeeded) --decision.graph->submitted;
    if (graph_sampler_) graph_sampler_->after_launch(*decision.graph, decision.action, succeeded);
  } else if (policy_) {
    try {
      policy_->after_launch(*decision.launch_group, decision.action, succeeded);
    } catch (const std::exception&) {
      if (trial_.is_undone()) launch_again(false);
      end_trial(false);
      throw;
    }
  }
}

void CounterSource::stop_counting() {
  if (!policy_ || !policy_->is_in_the_way()) return;
  const ThreadStateGuard guard;
  const DelayClock::InHook hook(services_.clock, services_.tracer);
  policy_->stop_counting();
}

void CounterSource::stop() {
  if (policy_) policy_->stop();
}

void CounterSource::poll() {
  // Launches wait meanwhile.
  if (policy_ && !services_.program.timers.in_short_span(services_.moment()))
    policy_->release_idle_counters();
}

void CounterSource::file_results(double /*patience*/) {
  if (policy_) policy_->batches().close();
}

void CounterSource::forget() {
  leave_counters();
  resume_tracing();
}

void CounterSource::make_room(std::size_t bytes) {
  if (!trial_.holds_memory() || !is_short_of_memory(bytes)) return;
  // A later kernel may be waiting for this thread.
  constexpr double patience = 60;
  const double start = now();
  if (wait_until_idle(patience)) free_saved_memory();
  services_.clock.charge(start, now(), Delay::wait);
}

}  // namespace flopstat
