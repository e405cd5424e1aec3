// Starting and stopping, for the Python API. What earlier launches showed of each kernel is kept.
#include "session/session.hpp"

namespace flopstat {

bool Session::has_open_captures() {
  const std::scoped_lock lock(gate_);
  return !program_.captures.empty();
}

void Session::review_listening() {
  const bool listens = is_measuring_ || !program_.captures.empty();
  if (listens && !is_listening_) stacks_.resume();
  if (is_listening_.exchange(listens) || listens) has_listened_ = true;
}

void Session::start() {
  const std::scoped_lock lock(gate_);
  tracer_.rest(Rest::none);
  started_ = {tracer_.now(), budget_.paused()};
  correlator_.begin_again(tracer_.nanoseconds());
  for (auto& [ordinal, device] : devices_) device.stats.begin_again(started_.now);
  for (const auto& [handle, entry] : contexts_) entry.context->graphs().begin_again();
  stretches_.begin_again(progress());
  failures_.clear();
  has_shared_ = program_.is_under_torch_profiler;
  fast_path_.forget();
  is_measuring_ = true;
  review_listening();
}

// Other threads may keep the GPU busy for ever, and a launch's record shows its end too.
bool Session::has_work_left(double patience) {
  bool is_left = false;
  for (const auto& [handle, entry] : contexts_) {
    Context& context = *entry.context;
    if (context.drain(patience) || context.queue().has_failed()) continue;
    is_left |= correlator_.traced_until(context.stats()).has_value() ||
               (correlator_.has_had_unhooked() && context.queue().was_busy());
  }
  return is_left;
}

std::optional<Profile> Session::stop(double patience, bool forced) {
  const std::scoped_lock lock(gate_);
  if (std::exchange(is_measuring_, false)) {
    correlator_.catch_up();  // while other threads' graphs still wait for the lock
    correlator_.watch_node_ends();
    review_listening();
    await_quiet();
    stretches_.begin_again(progress());
    tracer_.rest(Rest::kernels_and_copies);
  }
  const bool is_cut_short = has_work_left(patience);
  if (is_cut_short && !forced) return std::nullopt;
  correlator_.catch_up(Flush::all);
  correlator_.give_up();
  for (const auto& [handle, entry] : contexts_) entry.context->file_results(1);
  std::optional<Profile> profile = describe();
  if (profile) profile->process.complete = !is_cut_short;
  return profile;
}

}  // namespace flopstat
