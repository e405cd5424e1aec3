// What a context does for its probes.
#include "host/manners.hpp"
#include "session/context.hpp"

namespace flopstat {

void Context::probe(const LaunchCall& call, const KernelTable::Entry& entry, Decision& decision) {
  Program& program = services_.program;
  if (prober_ && prober_->probes_all() && prober_->is_out_of_slots()) {
    // Far more have been launched than a queue holds, so most have ended.
    const ThreadStateGuard guard;
    collect_times();
    collect_probes(1);
  }
  const auto is_timed = [&] {
    const ThreadStateGuard guard;
    return program.timers.in_short_span(moment());
  };
  if (!prober_ || !prober_->wants(*decision.launch_group, program.timers.is_open() && is_timed())) return;
  const ThreadStateGuard guard;
  // A CUkernel runs in its stream's context, and the copy is only in this one.
  if (call.function != entry.function && program.contexts > 1) {
    CUcontext of_stream = nullptr;
    services_.api.cuStreamGetCtx(call.stream, &of_stream);
    const bool is_part_of_this =
        call.geometry.multiprocessors > 0 && program.primary_context_holders.size() == 1;
    if (of_stream != handle_ && !is_part_of_this) return;
  }
  decision.probed = prober_->probe(*decision.launch_group, call, decision.replacement);
}

void Context::when_idle(bool is_first, const std::function<void()>& load) {
  constexpr double patience = 0.25;
  // The counters would take the clearing of the sums for a launch.
  if (is_first && policy_) policy_->stop_counting();
  const double start = now();
  // Waiting for work that is known to end loses no time. A kernel that never ends must not cost each time.
  if (!wait_until_idle(0)) {
    const double expected = std::clamp(2 * backlog(), 0.0, std::max(services_.budget.left(start), 0.0));
    was_too_busy_to_load_ = !wait_until_idle(expected + (was_too_busy_to_load_ ? 0 : patience));
  } else {
    was_too_busy_to_load_ = false;
  }
  const double idle = now();
  clock_.charge(start, idle, Delay::wait);
  if (was_too_busy_to_load_) return;
  load();
  clock_.charge(idle, now(), Delay::idle_pause);
}

void Context::own_stream_made(CUstream stream) {
  std::uint32_t id = 0;
  FLOPSTAT_CHECK(services_.api, cuptiGetStreamIdEx, handle_, stream, 0, &id);
  services_.correlator.ignore_stream(id);
}

void Context::own_copy_made(std::size_t bytes) { services_.correlator.ignore_copy(bytes); }

void Context::collect_probes(double patience) {
  // Asking after a stream would end a capture.
  if (!prober_ || !prober_->has_news() || !services_.program.captures.empty() || trial_.is_under_way())
    return;
  const CurrentContext current(services_.api, handle_);
  prober_->collect(patience);
}

void Context::give_up_probes() {
  if (prober_) prober_->give_up();
}

GraphProber* Context::graph_prober() { return graph_prober_ ? &*graph_prober_ : nullptr; }

}  // namespace flopstat
