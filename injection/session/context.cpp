#include "session/context.hpp"

#include "host/manners.hpp"

namespace flopstat {
namespace {

// A kernel's first launch is often slow, so its first launch groups are timed twice before others go
// untraced.
std::uint8_t enough_traces(const Kernel& kernel) {
  constexpr std::size_t few = 4;
  return kernel.launch_groups > few ? 1 : 2;
}

// Nothing else could give the launch a time, or it may be probed.
bool needs_a_trace(LaunchGroup& filed_under) {
  const Kernel& kernel = filed_under.kernel();
  const LaunchGroup& launch_group = filed_under.successor();
  const bool is_mixed = launch_group.is_overflow && !launch_group.shape->stands_for_a_size() &&
                        (launch_group.shape->call || launch_group.has_been_long);
  return filed_under.traces_asked < enough_traces(kernel) || is_mixed ||
         (kernel.probing.state == KernelProbing::State::has_copy && awaits_a_launch(filed_under));
}

bool may_unroll(const Settings& settings) {
  return settings.plan || (settings.count != CountMode::exact && settings.replay != ReplayMode::never);
}

bool may_probe(const Context::Shared& shared, const Device& device) {
  return shared.with_probes && device.wanted;
}

}  // namespace

Context::Context(const Shared& shared, CUcontext handle, Device& device)
    : stretches_(shared.stretches),
      queue_(shared.api, shared.program, shared.tracer, shared.correlator, shared.loan, handle, device.stats),
      clock_(device.stats, shared.budget),
      services_{shared.api,    shared.settings, shared.program, shared.tracer, shared.correlator,
                shared.budget, handle,          device,         queue_,        clock_},
      kernels_(shared.api, shared.settings, shared.program, handle, device, may_probe(shared, device)),
      graphs_(shared.api, handle, kernels_, device.stats, may_unroll(shared.settings)),
      counters_(services_),
      sources_{&counters_} {
  if (may_probe(shared, device))
    sources_.push_back(&probes_.emplace(services_, kernels_, [this] { counters_.stop_counting(); }));
}

void Context::before_launch(const LaunchCall& call, KernelTable::Entry& entry, OpenCall* open_call,
                            bool is_drawn, Decision& decision) {
  stretches_.stop_skipping_copies();
  Program& program = services_.program;
  const auto [range, range_wanted] = program.ranges.place(stats().parts());
  if (!is_wanted() || !entry.wanted || !range_wanted || !program.selection.wants_next_launch()) {
    counters_.stop_counting();
    stretches_.trace_for_now();
    decision.left_out_seconds = &entry.left_out_seconds;
    if (open_call != nullptr) open_call->add(*entry.kernel, nullptr, range);
    return;
  }
  if (probes_ && entry.kernel->probing.state == KernelProbing::State::wanted) probes_->prepare(entry);
  const ThreadStateGuard guard;
  const KernelTable::Work work =
      kernels_.work_of(entry, call, open_call != nullptr ? &open_call->call() : nullptr);
  LaunchGroup& filed_under = stats().launch_in(*work.launch_group, range);
  decision.launch_group = &filed_under;
  if (open_call != nullptr) open_call->add(*entry.kernel, work.launch_group->shape, filed_under.range);
  counters_.before_launch(call, entry, work, decision);
  if (std::uint32_t& rechecks = filed_under.successor().probing.rechecks; is_drawn)
    rechecks = std::max(rechecks, 1U);
  decision.is_traced =
      stretches_.traces(program.calls_entered + 1,
                        decision.action != Action::trace || needs_a_trace(filed_under), program.is_quiet());
  if (probes_) probes_->before_launch(call, entry, work, decision);
  const bool gives_a_time =
      decision.action == Action::trace && decision.is_traced && decision.probed == nullptr;
  if (gives_a_time && filed_under.traces_asked < UINT8_MAX) ++filed_under.traces_asked;
}

Leeway Context::leeway_of(LaunchGroup& filed_under) const {
  Leeway leeway;
  // The runs of --count exact are matched by the sum of every launch's key.
  if (services_.device.stats.joinable() || (stretches_.skips_launches() && needs_a_trace(filed_under)))
    leeway.limit(0);
  for (const CountSource* source : sources_) source->narrow(filed_under, leeway);
  return leeway;
}

void Context::capture(const LaunchCall& call, const KernelTable::Entry& entry, OpenCall* open_call,
                      const StackSample& stack) {
  const bool wanted = is_wanted() && entry.wanted;
  if (open_call != nullptr)
    open_call->add(*entry.kernel, wanted ? kernels_.capture(entry, call, open_call->call()) : nullptr,
                   captured);
  if (!wanted || stack.choice == StackChoice::untallied) return;
  const ThreadStateGuard guard;
  kernels_.work_of_node(entry, call).launch_group->successor().stacks[captured].add(stack);
}

Decision Context::before_graph(const GraphCall& call, const GraphLayout* layout, std::uint32_t correlation) {
  GraphProber* const prober = graph_prober();
  Decision decision{.node_probes = prober != nullptr ? prober->before_launch(call.graph, layout, correlation)
                                                     : NodeProbes::none};
  if (layout == nullptr) return decision;
  decision.graph = &layout->graph();
  decision.launch_group = &decision.graph->replays;
  counters_.before_graph(call, *layout, graphs_.unrolled(call.graph), decision);
  return decision;
}

void Context::after_launch(const Decision& decision, std::uint32_t correlation, bool succeeded) {
  for (CountSource* source : sources_) source->after_launch(decision, correlation, succeeded);
}

void Context::before_timer(CUevent event) {
  services_.program.timers.recorded(event, services_.moment(), clock_.idle());
}

void Context::poll() {
  for (CountSource* source : sources_) source->poll();
}

void Context::file_results(double patience) {
  for (CountSource* source : sources_) source->file_results(patience);
}

void Context::give_up() {
  for (CountSource* source : sources_) source->give_up();
}

bool Context::drain(std::optional<double> patience) {
  constexpr double wait_for_unknown_work = 2;
  stretches_.trace_for_now();
  counters_.stop_counting();
  const bool idle =
      queue_.wait_until_idle(patience ? *patience : wait_for_unknown_work + (2 * queue_.backlog()));
  if (idle) counters_.stop();
  services_.correlator.catch_up();
  if (idle) {
    services_.correlator.file_last_repeats();
    stats().probed_replays().all_recorded();
  }
  file_results(std::min(patience.value_or(1), 1.0));
  return idle;
}

}  // namespace flopstat
