#include "counting/probes/probe_source.hpp"

#include "host/manners.hpp"

namespace flopstat {

ProbeSource::ProbeSource(const Services& services, KernelTable& kernels, std::function<void()> stop_counting)
    : services_(services),
      stop_counting_(std::move(stop_counting)),
      prober_(services.api, services.program, services.device.stats, *this,
              services.settings.count == CountMode::exact) {
  services.device.stats.set_has_probes();
  // A launch that is left out would still add to its nodes' sums.
  if (!services.program.selection.may_skip_launches() && !services.settings.on_demand)
    graphs_.emplace(services.api, services.context, services.program, services.device, kernels, prober_);
}

bool ProbeSource::holds_back() const {
  return services_.program.is_under_torch_profiler && !prober_.probes_all();
}

void ProbeSource::prepare(const KernelTable::Entry& entry) {
  if (holds_back()) return;
  const ThreadStateGuard guard;
  const DelayClock::InHook hook(services_.clock, services_.tracer);
  prober_.prepare(entry);
}

void ProbeSource::before_launch(const LaunchCall& call, const KernelTable::Entry& entry,
                                KernelTable::Work /*work*/, Decision& decision) {
  // Only its record tells that a probed launch has ended.
  if (entry.kernel->probing.state != KernelProbing::State::has_copy || decision.action != Action::trace ||
      !decision.is_traced || holds_back())
    return;
  if (prober_.probes_all() && prober_.is_out_of_slots()) {
    // Far more have been launched than a queue holds, so most have ended.
    const ThreadStateGuard guard;
    constexpr double patience = 30;
    file_results(patience);
  }
  const Timers& timers = services_.program.timers;
  const auto is_timed = [&] {
    const ThreadStateGuard guard;
    return timers.in_short_span(services_.moment());
  };
  if (!prober_.wants(*decision.launch_group, timers.is_open() && is_timed())) return;
  const ThreadStateGuard guard;
  if (runs_in_this_context(call, entry))
    decision.probed = prober_.probe(*decision.launch_group, call, decision.replacement);
}

void ProbeSource::narrow(LaunchGroup& filed_under, Leeway& leeway) const {
  if (holds_back()) return;
  const KernelProbing::State state = filed_under.kernel().probing.state;
  if (state == KernelProbing::State::wanted) leeway.limit(0);
  if (state != KernelProbing::State::has_copy) return;
  leeway.limit(
      prober_.probes_all() || awaits_a_launch(filed_under) ? 0 : filed_under.successor().probing.launches);
  leeway.probe_one_in = probing_odds(filed_under.successor());
}

// A CUkernel runs in its stream's context, and the copy is only in this one.
bool ProbeSource::runs_in_this_context(const LaunchCall& call, const KernelTable::Entry& entry) const {
  const Program& program = services_.program;
  if (call.function == entry.function || program.contexts <= 1) return true;
  CUcontext of_stream = nullptr;
  services_.api.cuStreamGetCtx(call.stream, &of_stream);
  const bool is_green_part = call.geometry.multiprocessors > 0 && program.primary_context_holders.size() == 1;
  return of_stream == services_.context || is_green_part;
}

void ProbeSource::after_launch(const Decision& decision, std::uint32_t /*correlation*/, bool succeeded) {
  if (decision.probed != nullptr && !succeeded) decision.probed->state = ProbedLaunch::State::failed;
}

void ProbeSource::poll() { read_sums(0); }

void ProbeSource::file_results(double patience) {
  services_.correlator.catch_up();
  read_sums(patience);
  services_.device.stats.digest();
}

void ProbeSource::read_sums(double patience) {
  // Asking after a stream would end a capture.
  if (!prober_.has_news() || !services_.program.captures.empty()) return;
  const CurrentContext current(services_.api, services_.context);
  prober_.collect(patience);
}

void ProbeSource::when_idle(bool is_first, const std::function<void()>& load) {
  // Other processes on the GPU can hold up short work, and --count exact would then miss launches.
  const double patience = prober_.probes_all() ? 5 : 0.25;
  // The counters would take the clearing of the sums for a launch.
  if (is_first) stop_counting_();
  const double start = services_.tracer.now();
  // Waiting for work that is known to end loses no time. A kernel that never ends must not cost each time.
  if (!services_.queue.wait_until_idle(0)) {
    const double expected =
        std::clamp(2 * services_.queue.backlog(), 0.0, std::max(services_.budget.left(start), 0.0));
    was_too_busy_to_load_ =
        !services_.queue.wait_until_idle(expected + (was_too_busy_to_load_ ? 0 : patience));
  } else {
    was_too_busy_to_load_ = false;
  }
  const double idle = services_.tracer.now();
  services_.clock.charge(start, idle, Delay::wait);
  if (was_too_busy_to_load_) return;
  load();
  services_.clock.charge(idle, services_.tracer.now(), Delay::idle_pause);
}

void ProbeSource::own_stream_made(CUstream stream) {
  std::uint32_t id = 0;
  FLOPSTAT_CHECK(services_.api, cuptiGetStreamIdEx, services_.context, stream, 0, &id);
  services_.correlator.ignore_stream(id);
}

}  // namespace flopstat
