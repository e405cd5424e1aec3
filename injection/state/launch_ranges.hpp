#pragma once

#include "model/range_book.hpp"
#include "state/open_ranges.hpp"
#include "state/selection.hpp"

namespace flopstat {

// Gives each launch its range. Used under the session's lock.
class LaunchRanges {
 public:
  struct Place {
    RangeId range = no_range;
    bool wanted = true;
  };

  explicit LaunchRanges(Selection& selection)
      : selection_(selection), outside_{no_range, selection.wants_range({})} {
    open_ranges::keep_events();
  }

  // For a launch by this thread. See RangeBook for `parts`.
  Place place(std::size_t parts) {
    const std::optional<Place> known = known_place();
    return known ? *known : look_up(parts);
  }
  // The same without the lock, unless a range has opened or closed since the thread's last launch.
  [[nodiscard]] std::optional<Place> known_place() const;

  [[nodiscard]] const RangeBook& book() const { return book_; }
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  Place look_up(std::size_t parts);

  Selection& selection_;
  Place outside_;
  RangeBook book_;
  bool was_ambiguous_ = false;
};

}  // namespace flopstat
