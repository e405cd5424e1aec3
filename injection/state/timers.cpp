#include "state/timers.hpp"

#include <algorithm>
#include <utility>

namespace flopstat {

void Timers::destroyed(Event event) {
  if (const auto entry = events_.extract(event)) drop(entry.mapped());
}

void Timers::recorded(Event event, Moment moment, double paused) {
  Record& record = events_.at(event);
  drop(record);
  record = {paused, ++records_};
  unread_[record.number] = moment;
}

void Timers::captured(Event event) { unread_.erase(std::exchange(events_.at(event), {}).number); }

void Timers::drop(const Record& record) { dropped_in_a_row_ += unread_.erase(record.number); }

double Timers::read(Event start, Event end) {
  if (!knows(start) || !knows(end)) return 0;
  const Record& first = events_.at(start);
  const Record& last = events_.at(end);
  unread_.erase(first.number);
  unread_.erase(last.number);
  dropped_in_a_row_ = 0;
  return first.paused && last.paused ? *last.paused - *first.paused : 0;
}

bool Timers::is_open() const {
  // Many programs only synchronise with events, and do not say so when they create them.
  constexpr std::uint64_t shows_that_none_is_read = 16;
  return !unread_.empty() && dropped_in_a_row_ < shows_that_none_is_read;
}

bool Timers::in_short_span(Moment moment) const {
  return is_open() && moment.seconds - unread_.rbegin()->second.seconds < long_span;
}

bool Timers::may_be_long(Moment moment) {
  constexpr std::uint64_t many = 32;
  const std::uint64_t start = unread_.rbegin()->second.launches;
  const std::uint64_t seen = std::max(launches_at_last_look_, start) - start;
  if (moment.launches - start < std::max(many, 2 * seen)) return false;
  launches_at_last_look_ = moment.launches;
  return true;
}

}  // namespace flopstat
