// What a CounterSource does at its policy's request.
#include <limits>

#include "counting/counters/counter_source.hpp"
#include "counting/counters/replay_hazards.hpp"

namespace flopstat {

bool CounterSource::wait_until_idle(double timeout) {
  // A trial run's record must not be filed before it is known whether that run stands.
  return services_.queue.wait_until_idle(timeout, !trial_.is_under_way());
}

bool CounterSource::in_short_timed_span() {
  Timers& timers = services_.program.timers;
  if (!timers.in_short_span(services_.moment())) return false;
  if (timers.may_be_long(services_.moment())) {
    const double start = now();
    wait_until_idle(Timers::long_span);
    services_.clock.charge(start, now(), Delay::wait);
  }
  return timers.in_short_span(services_.moment());
}

double CounterSource::watchdog_seconds() {
  constexpr double shortest_in_use = 2;
  return services_.device.has_watchdog ? shortest_in_use : std::numeric_limits<double>::infinity();
}

std::optional<SkipReason> CounterSource::replay_hazard() {
  Words arguments;
  read_arguments(call_, argument_sizes_, arguments);
  return flopstat::replay_hazard(services_.api, services_.program, services_.device, call_, arguments);
}

std::optional<SkipReason> CounterSource::begin_trial() {
  Program& program = services_.program;
  if (!program.copies.close()) return SkipReason::gpu_busy;
  // A copy may have been queued just before.
  const bool idle = wait_until_idle(0);
  if (idle && trial_.begin()) return std::nullopt;
  program.copies.open();
  return idle ? SkipReason::no_checkpoint : SkipReason::gpu_busy;
}

bool CounterSource::launch_again(bool counted) {
  if (!trial_.launch_again(call_, !counted)) return false;
  services_.correlator.discard(correlation_);
  return true;
}

void CounterSource::end_trial(bool has_ended) {
  trial_.end();
  if (has_ended) trial_.free_memory();
  services_.program.memory_is_saved = trial_.holds_memory();
  services_.program.copies.open();
}

void CounterSource::free_saved_memory() {
  const CurrentContext current(services_.api, services_.context);
  trial_.free_memory();
  services_.program.memory_is_saved = false;
}

Opening CounterSource::open_batch(CounterConfig config) {
  Program& program = services_.program;
  // Within one process, a refusal would also spoil the holder's counts.
  if (services_.device.counting_context != nullptr && services_.device.counting_context != services_.context)
    return Opening::taken;
  services_.device.counting_context = services_.context;
  try {
    const CurrentContext current(services_.api, services_.context);
    if (!has_paused_tracing_) services_.tracer.pause();
    has_paused_tracing_ = true;
    if (profiler_) {
      profiler_->start();
    } else {
      const ThreadWatch::CpuTimes before = ThreadWatch::census();
      profiler_
          .emplace(services_.api, services_.context, services_.device.record.chip,
                   *services_.device.stats.chip(), config)
          .start();
      program.threads.ignore_threads_since(before);
    }
  } catch (const CountersTaken&) {
    program.counters_were_taken = true;
    return Opening::taken;
  } catch (const PassRefused& error) {
    lose_pass(error);
    return Opening::failed;
  } catch (const CudaError& error) {
    counting_failed(error);
    return Opening::failed;
  }
  if (config.replay && program.memory.bytes(MemoryType::managed) > 0) {
    program.note("The program uses managed memory. A replayed launch is timed without its page faults.");
  }
  return Opening::opened;
}

std::optional<std::vector<Sample>> CounterSource::close_batch(std::size_t launches) {
  if (!profiler_) return std::nullopt;
  try {
    const CurrentContext current(services_.api, services_.context);
    std::vector<Sample> samples = profiler_->stop(launches);
    resume_tracing();
    return samples;
  } catch (const PassRefused& error) {
    lose_pass(error);
    return std::nullopt;
  } catch (const CudaError& error) {
    counting_failed(error);
    return std::nullopt;
  }
}

void CounterSource::end_config() {
  const CurrentContext current(services_.api, services_.context);
  profiler_.reset();
  if (trial_.holds_memory() && !trial_.is_under_way()) free_saved_memory();
  leave_counters();
  resume_tracing();
}

void CounterSource::leave_counters() {
  if (services_.device.counting_context == services_.context) services_.device.counting_context = nullptr;
}

void CounterSource::lose_pass(const PassRefused& error) {
  services_.program.note(services_.device.refuse(error.pass, error.what()));
}

void CounterSource::counting_failed(const CudaError& error) {
  const char* hint =
      is_short_of_memory() ? " The GPU's memory is nearly full; leave some free for the counters." : "";
  services_.program.note(std::string("Counting stopped: ") + error.what() + "." + hint);
  services_.device.is_estimated = true;
}

// CUPTI gives no error of its own for this.
bool CounterSource::is_short_of_memory(std::size_t needed) const {
  constexpr std::size_t little = std::size_t{256} << 20U;
  const CurrentContext current(services_.api, services_.context);
  std::size_t free = 0;
  std::size_t total = 0;
  return services_.api.cuMemGetInfo(&free, &total) == CUDA_SUCCESS && free < needed + little;
}

void CounterSource::resume_tracing() {
  try {
    if (std::exchange(has_paused_tracing_, false)) services_.tracer.resume();
  } catch (const CudaError& error) {
    services_.program.note(std::string("Timing stopped: ") + error.what() + ".");
  }
}

}  // namespace flopstat
