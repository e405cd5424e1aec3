// The session's lock, and a launch from its entry hook to its exit hook.
#include "session/session.hpp"

#include <chrono>
#include <ranges>
#include <thread>

#include "host/manners.hpp"
#include "host/self_contained.hpp"

namespace flopstat {
namespace {

using namespace std::chrono_literals;

std::map<int, ProbeCheck> probe_checks_for(const Api& api, const Settings& settings) {
  const bool wanted =
      settings.probes &&
      (settings.count == CountMode::sample || (settings.count == CountMode::exact && !settings.counters)) &&
      api.missing_for_probes.empty();
  return wanted ? stored_probe_checks() : std::map<int, ProbeCheck>();
}

}  // namespace

Session::Session(const Api& api, Settings settings, ProcessRecord process)
    : api_(api),
      settings_(std::move(settings)),
      process_(std::move(process)),
      probe_checks_(probe_checks_for(api, settings_)),
      uses_probes_(std::ranges::count(std::views::values(probe_checks_), ProbeCheck::passed) > 0),
      tracer_(api, [this] { return await_quiet(); }),
      budget_(settings_.budget, process_.ranks > 1) {}

void Session::start_tracing() {
  tracer_.start();
  tracer_.rest(is_measuring_ ? Rest::none : Rest::kernels_and_copies);
  if (!is_measuring_) program_.memory.assume_unseen_memory();
}

std::unique_lock<Gate> Session::lock_for_launch() {
  const std::chrono::nanoseconds for_a_flush = tracer_.give_way();
  std::unique_lock lock(gate_, std::try_to_lock);
  if (lock && for_a_flush.count() == 0) return lock;
  const ThreadStateGuard guard;
  const double start = now();
  if (!lock) lock.lock();
  const auto [chore_start, chore_end] = std::exchange(uncharged_chore_, {});
  const double for_a_chore = std::max(chore_end - std::max(start, chore_start), 0.0);
  budget_.charge(for_a_chore + std::chrono::duration<double>(for_a_flush).count(), Delay::wait);
  return lock;
}

bool Session::await_quiet() {
  const auto deadline = std::chrono::steady_clock::now() + 100ms;
  while (!program_.is_quiet()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

bool Session::review_fast_path() {
  std::uint64_t digests = 0;
  for (const auto& [ordinal, device] : devices_) digests += device.stats.digests();
  if (std::exchange(digests_, digests) != digests) fast_path_.forget();
  return !process_.complete && is_measuring_ && program_.captures.empty() &&
         std::ranges::none_of(
             contexts_, [](const auto& each) { return each.second.context->counters().is_in_the_way(); });
}

LoadedKernel Session::load(CUfunction function, bool is_in_library_call) {
  LoadedKernel loaded = load_kernel(api_, function, uses_probes() ? &program_.cubins : nullptr);
  const CodeTraits code = program_.code.find(loaded.name != nullptr ? loaded.name : "").traits;
  // Unwinding is slow, and takes the loader's lock.
  if (uses_probes() || code.waits || code.repeats_grid_barrier)
    loaded.from_math_library = is_in_library_call ? true : is_called_by_math_library();
  return loaded;
}

void Session::begin_launch(const CUpti_CallbackData& data, const LaunchCall& call, OpenLaunch& launch) {
  if (fast_path_.begin_launch(data.context, call, launch)) return;
  if (launch.stack.choice == StackChoice::untallied)
    launch.read_stack(stacks_, call.function, StackChoice::certain);
  std::unique_lock lock = lock_for_launch();
  // A captured kernel is learnt too, since only its launch shows which library it is from.
  Context* context = process_.complete ? nullptr : context_of(data.context);
  KernelTable::Entry* kernel = context != nullptr ? context->kernels().known(call.function) : nullptr;
  if (context != nullptr && kernel == nullptr) {
    // The load may wait for work that another thread has yet to launch.
    lock.unlock();
    const LoadedKernel loaded = load(call.function, launch.open_call != nullptr);
    lock.lock();
    context = process_.complete ? nullptr : context_of(data.context);
    if (context != nullptr) kernel = &context->kernels().learn(call.function, loaded, data.symbolName);
  }
  if (is_captured(call.stream)) {
    if (context != nullptr) context->capture(call, *kernel, launch.open_call, launch.stack);
    context = nullptr;
  }
  if (!is_measuring_) context = nullptr;
  // Tracing is switched for the whole process, so only this context may keep a window open.
  if (context == nullptr || contexts_.size() > 1) stop_counting(context);
  if (context != nullptr) {
    Decision& decision = launch.decision;
    context->before_launch(call, *kernel, launch.open_call, launch.is_drawn, decision);
    launch.context = context;
    // A trial run's record may be discarded.
    if (decision.action != Action::trace) {
      const ThreadStateGuard guard;
      decision.launch_group->add_stack(std::exchange(launch.stack, {}));
    }
    if (decision.action != Action::count)
      correlator_.expect(launch.correlation,
                         {&context->stats(), decision.launch_group, decision.left_out_seconds,
                          decision.probed, decision.is_traced ? 0 : tracer_.nanoseconds(), launch.stack});
    fast_path_.remember(data.context, call, *kernel, launch);
  }
  admit(launch, lock);
}

void Session::begin_other(const CUpti_CallbackData& data, bool runs_kernels, const OpenLaunch& launch) {
  std::unique_lock lock(gate_);
  Context* context = process_.complete ? nullptr : context_of(data.context);
  stop_counting();
  stretches_.trace_for_now();
  if (!runs_kernels) tracer_.trace_memsets();
  if (runs_kernels && is_measuring_ && context != nullptr && context->is_wanted())
    correlator_.expect_unhooked(launch.correlation, range_if_selected(*context));
  admit(launch, lock);
}

std::optional<RangeId> Session::range_if_selected(Context& context) {
  const auto [range, wanted] = program_.ranges.place(context.stats().parts());
  return wanted && program_.selection.wants_next_launch() ? std::optional(range) : std::nullopt;
}

void Session::switch_profiler(bool started, std::uint32_t correlation) {
  const std::scoped_lock lock(gate_);
  program_.selection.set_started(started);
  fast_path_.forget();
  follow_window(correlation);
}

void Session::follow_window(std::uint32_t correlation) {
  if (!program_.selection.window_moved()) return;
  const ThreadStateGuard guard;
  program_.selection.move_window(correlation, {tracer_.now(), budget_.paused()});
}

// A launch that is counted or on trial keeps the lock until it ends.
void Session::admit(const OpenLaunch& launch, std::unique_lock<Gate>& lock) {
  has_launched_.store(true, std::memory_order_relaxed);
  follow_window(launch.correlation);
  if (launch.decision.action == Action::trace) {
    ++program_.calls_entered;
  } else {
    blocking_.begin(launch.context->stats(), launch.decision.launch_group->kernel());
    if (launch.decision.action == Action::count) loan_.offer();
    lock.release();
  }
}

void Session::end_launch(const OpenLaunch& launch, CUresult result) {
  const bool succeeded = result == CUDA_SUCCESS;
  const bool was_traced = launch.decision.action == Action::trace;
  if (launch.events != nullptr) {
    const ThreadStateGuard guard;
    replay_sampler_.timer().record_end(*launch.events, succeeded);
  }
  if (was_traced) ++program_.calls_returned;
  if (was_traced && (succeeded || launch.context == nullptr)) return;
  const ThreadStateGuard guard;
  const std::unique_lock lock =
      was_traced ? std::unique_lock(gate_) : std::unique_lock(gate_, std::adopt_lock);
  if (!was_traced) loan_.recall();
  const BlockingLaunch::Ending ending(blocking_);  // a replay comes after its trial run
  if (!succeeded) correlator_.cancel(launch.correlation);
  if (!succeeded && launch.open_call != nullptr) launch.open_call->lose_track();
  if (launch.decision.launch_group == nullptr) return;
  if (!succeeded) ++failures_[{launch.decision.launch_group->kernel().symbol, api_.error_name(result)}];
  if (succeeded && launch.decision.graph != nullptr) correlator_.repeat_copies(*launch.decision.graph);
  launch.context->after_launch(launch.decision, launch.correlation, succeeded);
}

void Session::end_call(const OpenCall& call) {
  call.share_work([&](const LaunchCredit& credit) {
    if (credits_.push(credit)) return;
    const std::unique_lock lock = lock_for_launch();
    file_credits();
    credit.file();
  });
}

bool Session::file_credits(const GiveWay& give_way) {
  while (credits_.drain(std::mem_fn(&LaunchCredit::file), short_step) == short_step) {
    if (!give_way()) return false;
  }
  return true;
}

void Session::add_failure(const std::string& symbol, const std::string& error) {
  const std::scoped_lock lock(gate_);
  ++failures_[{symbol, error}];
}

}  // namespace flopstat
