// The program's contexts, from first use to their end, and the calls that must keep the counters out of them.
#include "host/manners.hpp"
#include "session/session.hpp"

namespace flopstat {

Context* Session::context_of(CUcontext handle) {
  if (const auto known = contexts_.find(handle); known != contexts_.end()) return known->second.context.get();
  const ThreadStateGuard guard;
  CUdevice ordinal = 0;
  if (handle == nullptr || api_.cuCtxGetDevice(&ordinal) != CUDA_SUCCESS) {
    program_.note("Some kernels were launched with no current context, and may be missing.");
    return nullptr;
  }
  const ThreadWatch::CpuTimes before = ThreadWatch::census();
  const double start = tracer_.now();
  const bool wanted = program_.selection.wants_device(ordinal);
  const auto [entry, is_new] = devices_.try_emplace(ordinal, api_, ordinal, settings_, wanted);
  Device& device = entry->second;
  if (is_new) device.stats.begin_again(started_.now);
  budget_.charge(tracer_.now() - start, Delay::pause);
  log_line("new context on GPU ", ordinal, ": ", device.record.name, ", ", device.record.chip);
  device.stats.add_pause(start, tracer_.now() - start);
  program_.threads.ignore_threads_since(before);
  if (!device.problem.empty()) program_.note("No counters: " + device.problem + ".");
  for (const std::string& note : device.notes) program_.note(note);
  const auto check = probe_checks_.find(device.record.compute_capability);
  const bool with_probes = check != probe_checks_.end() && check->second == ProbeCheck::passed;
  if (!device.problem.empty() && check != probe_checks_.end() && !with_probes) {
    program_.note(check->second == ProbeCheck::failed
                      ? "No probes: they failed their self-check. See flopstat doctor."
                      : "No probes: run flopstat doctor --probes on here, to check them.");
  }
  const Context::Shared shared{api_,       settings_, program_, tracer_,    correlator_,
                               stretches_, budget_,   loan_,    with_probes};
  return (contexts_[handle] = {std::make_unique<Context>(shared, handle, device), ordinal}).context.get();
}

void Session::stop_counting(const Context* except) {
  for (const auto& [handle, entry] : contexts_) {
    if (entry.context.get() != except) entry.context->counters().stop_counting();
  }
}

// A context's start and a window's end take long, so both come before the event.
void Session::before_event_record(CUcontext context, CUevent event, CUstream stream) {
  const std::unique_lock lock = lock_for_launch();
  if (process_.complete || !program_.timers.knows(event)) return;
  if (is_captured(stream)) {
    program_.timers.captured(event);
    return;
  }
  stop_counting();
  if (Context* owner = context_of(context)) owner->before_timer(event);
}

void Session::before_allocation(std::size_t bytes) {
  if (!program_.memory_is_saved) return;
  const std::scoped_lock lock(gate_);
  stretches_.stop_skipping_copies();
  for (const auto& [handle, entry] : contexts_) entry.context->counters().make_room(bytes);
}

void Session::drain_contexts(const std::function<bool(CUcontext, int)>& affected) {
  const std::scoped_lock lock(gate_);
  if (process_.complete || !is_measuring_) return;
  for (const auto& [handle, entry] : contexts_) {
    if (affected(handle, entry.device)) entry.context->drain();
  }
}

void Session::forget_context(CUcontext context) {
  const std::scoped_lock lock(gate_);
  --program_.contexts;
  fast_path_.forget();
  replay_sampler_.timer().forget(context);
  program_.memory.remove_context(context);
  program_.cubins.remove_context(context);
  if (program_.contexts == 0) program_.streams.clear();
  // Another thread may still be inside a launch on it, and CUPTI must not be called for it again.
  if (auto entry = contexts_.extract(context)) {
    Context& forgotten = *forgotten_.emplace_back(std::move(entry.mapped().context));
    forgotten.give_up();
    forgotten.counters().forget();
  }
}

}  // namespace flopstat
