#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>

namespace flopstat {

// The CUDA events with which the program times its own work. Any of them may begin a timed span, from when it
// is recorded until it is read.
class Timers {
 public:
  using Event = const void*;

  struct Moment {
    double seconds = 0;  // of the run, without flopstat's idle pauses
    std::uint64_t launches = 0;
  };

  // A pause is known to about 0.1 ms, which is under 1% of a span this long.
  static constexpr double long_span = 0.02;

  // Only for events that keep time.
  void created(Event event) { events_[event] = {}; }
  void destroyed(Event event);
  [[nodiscard]] bool knows(Event event) const { return events_.contains(event); }
  // `paused` is the sum so far of the pauses in which the event's GPU was idle.
  void recorded(Event event, Moment moment, double paused);
  // A graph will record it, unseen.
  void captured(Event event);
  // The seconds that flopstat paused between the two.
  double read(Event start, Event end);

  // An event has been recorded and not read, and the program does read them.
  [[nodiscard]] bool is_open() const;
  [[nodiscard]] bool in_short_span(Moment moment) const;
  // The host runs ahead of the GPU, so a span of many launches may be longer than it seems. True each time
  // that their number has doubled.
  bool may_be_long(Moment moment);

 private:
  struct Record {
    std::optional<double> paused;
    std::uint64_t number = 0;  // its key in `unread_`
  };

  void drop(const Record& record);

  std::unordered_map<Event, Record> events_;
  std::map<std::uint64_t, Moment> unread_;  // in the order recorded
  std::uint64_t records_ = 0;
  std::uint64_t dropped_in_a_row_ = 0;  // records that were never read
  std::uint64_t launches_at_last_look_ = 0;
};

}  // namespace flopstat
