#include "timing/replay_timer.hpp"

#include <algorithm>

#include "host/log.hpp"

namespace flopstat {

ReplayTimer::Events* ReplayTimer::take(CUcontext context, CUstream stream) {
  if (context_ == nullptr) context_ = context;
  if (context != context_ || was_refused_ || api_.cuEventElapsedTime == nullptr) return nullptr;
  if (free_.empty()) {
    Events& more = all_.emplace_back();
    if (api_.cuEventCreate(&more.start, CU_EVENT_DEFAULT) != CUDA_SUCCESS ||
        api_.cuEventCreate(&more.end, CU_EVENT_DEFAULT) != CUDA_SUCCESS) {
      was_refused_ = true;
      return nullptr;
    }
    free_.push_back(&more);
  }
  Events* const events = free_.back();
  free_.pop_back();
  events->stream = stream;
  events->state = Events::State::open;
  return events;
}

// A stream of another context refuses them, as a green context's does.
void ReplayTimer::record_start(const Events& events) {
  if (api_.cuEventRecord(events.start, events.stream) != CUDA_SUCCESS) was_refused_ = true;
}

void ReplayTimer::record_end(Events& events, bool has_launched) {
  events.launched = tracer_.now();
  if (has_launched && api_.cuEventRecord(events.end, events.stream) != CUDA_SUCCESS) was_refused_ = true;
  events.returned = tracer_.now();
  using enum Events::State;
  const Events::State if_launched = was_refused_ ? refused : recorded;
  events.state = has_launched ? if_launched : launch_failed;
}

CUresult ReplayTimer::seconds_between(CUevent first, CUevent second, double& seconds) const {
  float milliseconds = 0;
  const CUresult result = api_.cuEventElapsedTime(&milliseconds, first, second);
  seconds = milliseconds * 1e-3;
  return result;
}

ReplayTimer::Reading ReplayTimer::read(Events& events, std::optional<double> traced_end) {
  const Events::State state = events.state;
  if (state == Events::State::open) return {};
  if (state == Events::State::orphaned) return {.is_ready = true};
  const CurrentContext current(api_, context_);
  double seconds = 0;
  double since_latest = 0;
  CUresult result = state != Events::State::recorded ? CUDA_ERROR_UNKNOWN
                                                     : seconds_between(events.start, events.end, seconds);
  if (result == CUDA_SUCCESS && latest_ != nullptr && !traced_end)
    result = seconds_between(latest_->end, events.end, since_latest);
  if (result == CUDA_ERROR_NOT_READY) return {};
  if (result != CUDA_SUCCESS) {
    log_line("a graph's launch could not be timed");
    free_.push_back(&events);
    return {.is_ready = true};
  }
  // A short graph can end before its launch returns.
  latest_end_ = std::max(traced_end.value_or(latest_end_ + since_latest), events.launched);
  if (latest_ != nullptr) free_.push_back(latest_);
  latest_ = &events;
  const double launching = std::clamp(events.returned - (latest_end_ - seconds), 0.0, seconds);
  return {true, ReplayPattern::Span{latest_end_, seconds, launching}};
}

void ReplayTimer::forget(CUcontext context) {
  if (context != context_) return;
  for (Events& events : all_) events.state = Events::State::orphaned;
  context_ = nullptr;
  latest_ = nullptr;
  free_.clear();
}

}  // namespace flopstat
