#include "session/context.hpp"

#include <chrono>
#include <limits>
#include <thread>

#include "common/probe_check.hpp"
#include "counting/counters/counting_run.hpp"
#include "counting/counters/replay_hazards.hpp"
#include "counting/counters/sampler.hpp"
#include "host/manners.hpp"

namespace flopstat {
namespace {

// Of a launch group's launches, before others may go untraced.
constexpr std::uint8_t enough_traces = 2;

// Short kernels are polled closely, and long ones without holding a core. The end of a wait is seen within
// 2%, which is all that the program's timers gain from it.
void pause_after(double waited) {
  constexpr double spin_seconds = 5e-3;
  constexpr double longest_sleep = 1e-3;
  if (waited < spin_seconds) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(waited / 200, longest_sleep)));
  }
}

bool may_unroll(const Settings& settings) {
  return settings.plan || (settings.count != CountMode::exact && settings.replay != ReplayMode::never);
}

bool may_probe(const Services& services, const Device& device) {
  return services.with_probes && device.wanted && device.record.compute_capability == probed_capability;
}

}  // namespace

Context::Context(Services services, CUcontext handle, Device& device)
    : services_(services),
      handle_(handle),
      device_(device),
      clock_(device.stats, services_.budget),
      trial_(services_.api, services_.program, handle),
      kernels_(services_.api, services_.settings, services_.program, handle, device,
               may_probe(services_, device)),
      graphs_(services_.api, handle, kernels_, device.stats, may_unroll(services_.settings)) {
  if (may_probe(services_, device)) {
    Prober& prober = prober_.emplace(services_.api, services_.program, device.stats,
                                     static_cast<Host&>(*this), services_.settings.count == CountMode::exact);
    device.stats.set_has_probes();
    // A launch that is left out would still add to its nodes' sums.
    if (!services_.program.selection.may_skip_launches())
      graph_prober_.emplace(services_.api, handle, services_.program, device, kernels_, prober);
  }
  const Chip* chip = device.stats.chip();
  if (chip == nullptr) return;
  const Settings& settings = services_.settings;
  Gpu& gpu = *this;
  if (settings.plan) {
    policy_ = std::make_unique<CountingRun>(*settings.plan, *chip, gpu, clock_);
  } else {
    graph_sampler_.emplace(gpu, clock_);
    // The first run of --count exact only times ordinary launches.
    if (settings.count == CountMode::exact) return;
    policy_ = std::make_unique<Sampler>(settings.replay, *chip, gpu, clock_);
  }
  unroller_.emplace(services_.api, services_.program, policy_->batches());
}

void Context::before_launch(const LaunchCall& call, KernelTable::Entry& entry, OpenCall* open_call,
                            Decision& decision) {
  Program& program = services_.program;
  const auto [range, range_wanted] = program.ranges.place(stats().parts());
  if (!device_.wanted || !entry.wanted || !range_wanted || !program.selection.wants_next_launch()) {
    stop_counting();
    services_.stretches.trace_for_now();
    decision.left_out_seconds = &entry.left_out_seconds;
    if (open_call != nullptr) open_call->add(*entry.kernel, nullptr, range);
    return;
  }
  if (prober_ && entry.kernel->probing.state == KernelProbing::State::wanted) {
    const ThreadStateGuard guard;
    const DelayClock::InHook hook(clock_, *this);
    prober_->prepare(entry);
  }
  const KernelTable::Work work =
      kernels_.work_of(entry, call, open_call != nullptr ? &open_call->call() : nullptr);
  decision.launch_group = &stats().launch_in(*work.launch_group, range);
  if (open_call != nullptr)
    open_call->add(*entry.kernel, work.launch_group->shape, decision.launch_group->range);
  if (policy_ && !policy_->passes_through(*work.launch_group))
    decision.action = choose_action(call, entry, work);
  decision.is_traced = traces(*decision.launch_group, decision.action);
  if (decision.action != Action::trace || !decision.is_traced) return;
  if (entry.kernel->probing.state == KernelProbing::State::has_copy) probe(call, entry, decision);
  if (decision.probed == nullptr && decision.launch_group->traces_asked < enough_traces)
    ++decision.launch_group->traces_asked;
}

bool Context::traces(LaunchGroup& filed_under, Action action) {
  const Program& program = services_.program;
  const LaunchGroup& launch_group = filed_under.successor();
  const bool has_copy = launch_group.kernel().probing.state == KernelProbing::State::has_copy;
  const bool is_needed =
      action != Action::trace || filed_under.traces_asked < enough_traces || launch_group.is_overflow ||
      (has_copy && (launch_group.probing.submitted == 0 || launch_group.probing.rechecks > 0 ||
                    needs_every_launch(launch_group)));
  return services_.stretches.traces(is_needed, program.calls_entered == program.calls_returned);
}

Action Context::choose_action(const LaunchCall& call, const KernelTable::Entry& entry,
                              KernelTable::Work work) {
  const Program& program = services_.program;
  const auto [launch_group, communicates] = work;
  const ThreadStateGuard guard;
  const DelayClock::InHook hook(clock_, *this);
  call_ = call;
  argument_sizes_ = entry.argument_sizes;
  std::optional<SkipReason> skip_reason;
  // Waiting for the GPU would invalidate a capture on any stream.
  if (!program.captures.empty()) skip_reason = SkipReason::gpu_busy;
  if (launch_group->kernel().code.repeats_grid_barrier && can_be_signalled(program, call))
    skip_reason = SkipReason::waits;
  if (communicates) skip_reason = SkipReason::communication;
  try {
    return policy_->decide(*launch_group, skip_reason);
  } catch (const std::exception&) {
    end_trial(false);  // or the program's copies would wait for ever
    throw;
  }
}

void Context::capture(const LaunchCall& call, const KernelTable::Entry& entry, OpenCall& open_call) {
  const bool wanted = device_.wanted && entry.wanted;
  open_call.add(*entry.kernel, wanted ? kernels_.capture(entry, call, open_call.call()) : nullptr, captured);
}

Context::Decision Context::before_replay(const GraphCall& call, const GraphLayout& layout) {
  const DelayClock::InHook hook(clock_, *this);
  Graph& graph = layout.graph();
  Decision decision{.launch_group = &graph.replays, .graph = &graph};
  const bool has_probes = graph_prober_ && graph_prober_->has_probes(call.graph);
  const bool can_block = services_.program.captures.empty() && !has_probes;
  const std::span<const GraphNode* const> nodes = graphs_.unrolled(call.graph);
  decision.unrolled = can_block && unroll(call, layout, nodes);
  ++graph.submitted;
  if (decision.unrolled) {
    decision.action = Action::count;
  } else if (can_block && graph_sampler_ && (nodes.empty() || !graph.nodes_are_counted)) {
    decision.action = graph_sampler_->decide(graph, [&] {
      if (policy_) policy_->stop();
    });
  }
  return decision;
}

bool Context::unroll(const GraphCall& call, const GraphLayout& layout,
                     std::span<const GraphNode* const> nodes) {
  if (nodes.empty() || !unroller_) return false;
  const std::optional<std::size_t> pass = policy_->pass_for_nodes(layout.graph());
  if (!pass || !unroller_->begin(call, layout, nodes, *pass)) return false;
  // Its totals, if they are measured, must cover the same launches as its nodes.
  layout.graph().replays.add_untraced();
  return true;
}

void Context::after_launch(const Decision& decision, std::uint32_t correlation, bool succeeded) {
  const DelayClock::InHook hook(clock_, *this);
  correlation_ = correlation;
  if (decision.probed != nullptr && !succeeded) decision.probed->state = ProbedLaunch::State::failed;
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

void Context::before_timer(CUevent event) {
  services_.program.timers.recorded(event, moment(), clock_.idle());
}

Timers::Moment Context::moment() {
  return {now() - services_.budget.idle(), services_.program.calls_entered};
}

bool Context::in_short_timed_span() {
  Timers& timers = services_.program.timers;
  if (!timers.in_short_span(moment())) return false;
  if (timers.may_be_long(moment())) {
    const double start = now();
    wait_until_idle(Timers::long_span);
    clock_.charge(start, now(), Delay::wait);
  }
  return timers.in_short_span(moment());
}

double Context::watchdog_seconds() {
  constexpr double shortest_in_use = 2;
  return device_.has_watchdog ? shortest_in_use : std::numeric_limits<double>::infinity();
}

void Context::stop_counting() {
  if (!policy_ || !policy_->is_in_the_way()) return;
  const ThreadStateGuard guard;
  const DelayClock::InHook hook(clock_, *this);
  policy_->stop_counting();
}

void Context::release_idle_counters() {
  // Launches wait meanwhile.
  if (policy_ && !services_.program.timers.in_short_span(moment())) policy_->release_idle_counters();
}

void Context::file_counts() {
  if (policy_) policy_->batches().close();
}

bool Context::drain(std::optional<double> patience) {
  constexpr double wait_for_unknown_work = 2;
  services_.stretches.trace_for_now();
  stop_counting();
  const bool idle = wait_until_idle(patience ? *patience : wait_for_unknown_work + (2 * backlog()));
  if (idle && policy_) policy_->stop();
  collect_times();
  if (idle) stats().probed_replays().all_recorded();
  collect_probes(std::min(patience.value_or(1), 1.0));
  return idle;
}

bool Context::wait_until_idle(double timeout) {
  Program& program = services_.program;
  if (!program.captures.empty() || services_.api.cuCtxRecordEvent == nullptr) return false;
  const CUresult result = wait_for_work(timeout);
  // These errors stay with the context, so they are the program's and not ours.
  if (result >= CUDA_ERROR_ILLEGAL_ADDRESS && result <= CUDA_ERROR_LAUNCH_FAILED &&
      result != CUDA_ERROR_CONTEXT_IS_DESTROYED) {
    program.note("A kernel failed on the GPU with " + services_.api.error_name(result) +
                 ". Nothing ran in its context after that.");
  }
  return result == CUDA_SUCCESS;
}

CUresult Context::wait_for_work(double timeout) {
  // A trial run's record must not be filed before it is known whether that run stands.
  std::optional<Loan::Scope> lent;
  if (!trial_.is_under_way()) lent.emplace(services_.loan);
  const double start = now();
  while (services_.program.calls_returned != services_.program.calls_entered) {
    if (now() - start > timeout) return CUDA_ERROR_NOT_READY;
    pause_after(now() - start);
  }
  return poll_until(start + timeout);
}

// Synchronising could wait for ever. An event that covers every stream can be polled instead.
CUresult Context::poll_until(double deadline) {
  const Api& api = services_.api;
  const CurrentContext current(api, handle_);
  CUevent event = nullptr;
  CUresult result = api.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  if (result != CUDA_SUCCESS) return result;
  result = api.cuCtxRecordEvent(handle_, event);
  if (result == CUDA_SUCCESS) {
    const double start = now();
    while ((result = api.cuEventQuery(event)) == CUDA_ERROR_NOT_READY && now() < deadline)
      pause_after(now() - start);
  }
  api.cuEventDestroy(event);
  return result;
}

double Context::backlog() {
  collect_times();
  return services_.correlator.backlog(stats());
}

std::optional<SkipReason> Context::replay_hazard() {
  Words arguments;
  read_arguments(call_, argument_sizes_, arguments);
  return flopstat::replay_hazard(services_.api, services_.program, device_, call_, arguments);
}

std::optional<SkipReason> Context::begin_trial() {
  Program& program = services_.program;
  if (!program.copies.close()) return SkipReason::gpu_busy;
  // A copy may have been queued just before.
  const bool idle = wait_until_idle(0);
  if (idle && trial_.begin()) return std::nullopt;
  program.copies.open();
  return idle ? SkipReason::no_checkpoint : SkipReason::gpu_busy;
}

bool Context::launch_again(bool counted) {
  if (!trial_.launch_again(call_, !counted)) return false;
  services_.correlator.discard(correlation_);
  return true;
}

void Context::end_trial(bool has_ended) {
  trial_.end();
  if (has_ended) trial_.free_memory();
  services_.program.memory_is_saved = trial_.holds_memory();
  services_.program.copies.open();
}

void Context::make_room(std::size_t bytes) {
  if (!trial_.holds_memory() || !is_short_of_memory(bytes)) return;
  // A later kernel may be waiting for this thread.
  constexpr double patience = 60;
  const double start = now();
  if (wait_until_idle(patience)) free_saved_memory();
  clock_.charge(start, now(), Delay::wait);
}

void Context::free_saved_memory() {
  const CurrentContext current(services_.api, handle_);
  trial_.free_memory();
  services_.program.memory_is_saved = false;
}

Opening Context::open_batch(CounterConfig config) {
  Program& program = services_.program;
  // Within one process, a refusal would also spoil the holder's counts.
  if (device_.counting_context != nullptr && device_.counting_context != handle_) return Opening::taken;
  device_.counting_context = handle_;
  try {
    const CurrentContext current(services_.api, handle_);
    if (!has_paused_tracing_) services_.tracer.pause();
    has_paused_tracing_ = true;
    if (profiler_) {
      profiler_->start();
    } else {
      const ThreadWatch::CpuTimes before = ThreadWatch::census();
      profiler_.emplace(services_.api, handle_, device_.record.chip, *stats().chip(), config).start();
      program.threads.ignore_threads_since(before);
    }
  } catch (const CountersTaken&) {
    program.counters_were_taken = true;
    return Opening::taken;
  } catch (const CudaError& error) {
    counting_failed(error);
    return Opening::failed;
  }
  if (config.replay && program.memory.bytes(MemoryType::managed) > 0) {
    program.note("The program uses managed memory. A replayed launch is timed without its page faults.");
  }
  return Opening::opened;
}

std::optional<std::vector<Sample>> Context::close_batch(std::size_t launches) {
  if (!profiler_) return std::nullopt;
  try {
    const CurrentContext current(services_.api, handle_);
    std::vector<Sample> samples = profiler_->stop(launches);
    resume_tracing();
    return samples;
  } catch (const CudaError& error) {
    counting_failed(error);
    return std::nullopt;
  }
}

void Context::end_config() {
  const CurrentContext current(services_.api, handle_);
  profiler_.reset();
  if (trial_.holds_memory() && !trial_.is_under_way()) free_saved_memory();
  leave_counters();
  resume_tracing();
}

void Context::forget() {
  give_up_probes();
  leave_counters();
  resume_tracing();
}

void Context::leave_counters() {
  if (device_.counting_context == handle_) device_.counting_context = nullptr;
}

void Context::counting_failed(const CudaError& error) {
  const char* hint =
      is_short_of_memory() ? " The GPU's memory is nearly full; leave some free for the counters." : "";
  services_.program.note(std::string("Counting stopped: ") + error.what() + "." + hint);
  device_.is_estimated = true;
}

// CUPTI gives no error of its own for this.
bool Context::is_short_of_memory(std::size_t needed) const {
  constexpr std::size_t little = std::size_t{256} << 20U;
  const CurrentContext current(services_.api, handle_);
  std::size_t free = 0;
  std::size_t total = 0;
  return services_.api.cuMemGetInfo(&free, &total) == CUDA_SUCCESS && free < needed + little;
}

void Context::resume_tracing() {
  try {
    if (std::exchange(has_paused_tracing_, false)) services_.tracer.resume();
  } catch (const CudaError& error) {
    services_.program.note(std::string("Timing stopped: ") + error.what() + ".");
  }
}

}  // namespace flopstat
