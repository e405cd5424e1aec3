// Starting and stopping, for the Python API. What earlier launches showed of each kernel is kept.
#include "session/session.hpp"

namespace flopstat {

bool Session::has_open_captures() {
  const std::scoped_lock lock(gate_);
  return !program_.captures.empty();
}

void Session::start() {
  const std::scoped_lock lock(gate_);
  tracer_.resume();
  tracer_.trace_copies(true);
  started_ = {tracer_.now(), budget_.paused()};
  correlator_.begin_again(tracer_.nanoseconds());
  for (auto& [ordinal, device] : devices_) device.stats.begin_again(started_.now);
  failures_.clear();
  fast_path_.forget();
  is_measuring_ = true;
  review_listening();
}

std::optional<Profile> Session::stop(bool forced) {
  constexpr double patience = 0.25;
  const std::scoped_lock lock(gate_);
  is_measuring_ = false;
  review_listening();
  await_quiet();
  bool all_ended = true;
  for (const auto& [handle, entry] : contexts_) all_ended &= entry.context->drain(patience);
  if (!all_ended && !forced) return std::nullopt;
  correlator_.catch_up(Flush::all);
  correlator_.give_up();
  for (const auto& [handle, entry] : contexts_) entry.context->file_results(1);
  std::optional<Profile> profile = describe();
  if (profile) profile->process.complete = all_ended;
  tracer_.trace_copies(false);
  tracer_.pause();
  return profile;
}

}  // namespace flopstat
