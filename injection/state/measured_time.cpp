#include "state/measured_time.hpp"

#include <algorithm>

namespace flopstat {

void MeasuredTime::Sum::add(const Span& span, Moment present) {
  const Moment closed = span.closed.value_or(present);
  // A kernel on another stream can outlast the window, and holds up nothing in it.
  const double free = std::min(span.backlog_end, span.kernels_start);
  const double start = std::max({span.opened.now, free, end.value_or(0)});
  if (!end) window.start = start;
  end = std::max({start, closed.now, span.kernels_end});
  window.seconds += *end - start;
  window.paused_seconds += std::min(closed.paused - span.opened.paused, *end - start);
}

void MeasuredTime::open(std::uint32_t call, Moment moment) {
  constexpr std::size_t deeper_than_any_queue = 1U << 16U;
  if (windows_.size() == deeper_than_any_queue) {
    forgotten_.add(windows_.front(), moment);
    windows_.pop_front();
  }
  windows_.push_back({unwrapped(call), moment, backlog_end_});
}

void MeasuredTime::close(std::uint32_t call, Moment moment) {
  windows_.back().last_call = unwrapped(call);
  windows_.back().closed = moment;
}

void MeasuredTime::add_kernel(std::uint32_t call, double start, double end) {
  const std::int64_t place = unwrapped(call);
  const auto span = window_from(place);
  if (span == windows_.end()) {
    backlog_end_ = std::max(backlog_end_, end);
  } else if (place < span->first_call) {
    span->backlog_end = std::max(span->backlog_end, end);
  } else {
    span->kernels_start = std::min(span->kernels_start, start);
    span->kernels_end = std::max(span->kernels_end, end);
  }
}

bool MeasuredTime::holds(std::uint32_t call) {
  const std::int64_t place = unwrapped(call);
  const auto span = window_from(place);
  return span != windows_.end() && place >= span->first_call;
}

Window MeasuredTime::total(Moment present) const {
  Sum sum = forgotten_;
  for (const Span& span : windows_) sum.add(span, present);
  return sum.window;
}

// A long run has more calls than 32 bits can number.
std::int64_t MeasuredTime::unwrapped(std::uint32_t call) {
  return latest_call_ += static_cast<std::int32_t>(call - static_cast<std::uint32_t>(latest_call_));
}

std::deque<MeasuredTime::Span>::iterator MeasuredTime::window_from(std::int64_t call) {
  return std::ranges::lower_bound(windows_, call, {}, &Span::last_call);
}

}  // namespace flopstat
