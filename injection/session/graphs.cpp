// Capturing, making, changing and launching CUDA graphs.
#include <thread>

#include "host/manners.hpp"
#include "session/session.hpp"

namespace flopstat {
namespace {

Program::Capture capture_of(CUstream stream) {
  return {stream, stream == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id()};
}

}  // namespace

void Session::begin_replay(const CUpti_CallbackData& data, const GraphCall& call, OpenLaunch& launch) {
  launch.stack = stacks_.at_launch(&stacks_, StackChoice::certain);
  std::unique_lock lock = lock_for_launch();
  Context* context =
      process_.complete || !is_measuring_ || is_captured(call.stream) ? nullptr : context_of(data.context);
  stop_counting();
  stretches_.trace_for_now();
  for_graph_probers([&](GraphProber& prober) { prober.stop_switching(call.graph); }, context);
  if (!is_measuring_) pass_replay();
  if (context == nullptr || !context->is_wanted()) {
    admit(launch, lock);
    return;
  }
  const ThreadStateGuard guard;
  // Graphs can run a million nodes a second, whose records would pile up between two ticks.
  if (tracer_.is_overdue()) tracer_.flush();
  if (tracer_.is_backed_up()) correlator_.collect();
  const std::optional<RangeId> range = range_if_selected(*context);
  auto layout = range ? context->graphs().layout_of(call.graph) : nullptr;
  if (!layout || layout->graph().has_unknown_nodes) correlator_.expect_unhooked(launch.correlation, range);
  if (range && layout) {
    if (const RangeId filed = context->stats().replay_in(layout->graph(), *range); filed != no_range)
      layout = layout->in_range(filed);
    if (launch.stack.choice != StackChoice::untallied)
      layout->graph().replays.stacks[layout->range()].add(launch.stack);
    launch.decision = context->before_graph(call, layout.get(), launch.correlation);
    launch.context = context;
    sample_replay(data.context, call.stream, layout, launch);
    if (launch.decision.action != Action::count)
      correlator_.expect_replay(launch.correlation, context->stats(), std::move(layout));
  } else {
    context->before_graph(call, nullptr, launch.correlation);
  }
  admit(launch, lock);
  if (launch.events == nullptr) return;
  lock.unlock();
  replay_sampler_.timer().record_start(*launch.events);
}

void Session::sample_replay(CUcontext context, CUstream stream,
                            const std::shared_ptr<const GraphLayout>& layout, OpenLaunch& launch) {
  if (layout->size() >= ReplayHistory::fewest_nodes) large_graphs_nodes_ += layout->size();
  if (launch.decision.action != Action::trace || launch.decision.node_probes == NodeProbes::own_sums ||
      !may_skip_tracing() || stretches_.skips_launches() || stretches_.has_held_a_thread() ||
      contexts_.size() > 1 || !program_.captures.empty() || program_.selection.may_skip_launches()) {
    layout->history().trace(layout->size());
    return;
  }
  const auto [tracing, events] =
      replay_sampler_.choose(launch.correlation, context, stream, launch.context->stats(), layout);
  launch.events = events;
  if (tracing == ReplayTracing::untraced) stretches_.skip_one(program_.copies);
}

void Session::before_copy() {
  if (!stretches_.skips_copies()) return;
  const std::scoped_lock lock(gate_);
  stretches_.trace_copy();
}

void Session::probe_graph(CUcontext context, const std::function<void(GraphProber&)>& use) {
  if (!uses_probes()) return;
  const std::scoped_lock lock(gate_);
  Context* owner = process_.complete ? nullptr : context_of(context);
  if (GraphProber* prober = owner != nullptr ? owner->graph_prober() : nullptr) use(*prober);
}

void Session::change_probed_graphs(const std::function<void(GraphProber&)>& change) {
  const std::scoped_lock lock(gate_);
  for_graph_probers(change);
}

void Session::for_graph_probers(const std::function<void(GraphProber&)>& use, const Context* except) {
  if (process_.complete) return;
  for (const auto& [handle, entry] : contexts_) {
    if (GraphProber* prober = entry.context->graph_prober();
        prober != nullptr && entry.context.get() != except)
      use(*prober);
  }
}

void Session::add_graph(CUcontext context, CUgraphExec executable, CUgraph source) {
  const std::scoped_lock lock(gate_);
  Context* owner = process_.complete ? nullptr : context_of(context);
  file_credits();  // they tell which nodes need no counters
  if (owner != nullptr && owner->can_read_graphs()) owner->graphs().add(executable, source);
}

void Session::change_graphs(const std::function<void(GraphTable&)>& change) {
  const std::scoped_lock lock(gate_);
  if (process_.complete) return;
  for (const auto& [handle, entry] : contexts_) change(entry.context->graphs());
}

std::optional<bool> Session::is_capturing(CUstream stream) const {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (api_.cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS) return std::nullopt;
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

bool Session::is_captured(CUstream stream) {
  // It may have begun before we attached.
  if (settings_.on_demand && program_.captures.empty() && is_capturing(stream).value_or(false)) {
    program_.captures.insert(capture_of(stream));
    review_listening();
  }
  return !program_.captures.empty() &&
         is_capturing(stream).value_or(program_.captures.contains(capture_of(stream)));
}

void Session::begin_capture(CUstream stream) {
  const std::scoped_lock lock(gate_);
  stop_counting();
  stretches_.stop_skipping_copies();
  program_.captures.insert(capture_of(stream));
  review_listening();
}

void Session::check_capture(CUstream stream) {
  const std::scoped_lock lock(gate_);
  if (!is_capturing(stream).value_or(false)) program_.captures.erase(capture_of(stream));
  review_listening();
}

}  // namespace flopstat
