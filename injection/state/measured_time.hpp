#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>

#include "common/profile.hpp"

namespace flopstat {

// The windows in which launches are selected. The host opens and closes them, and the GPU may be far behind
// it, so each lasts from the end of the work queued before it to the end of its own.
class MeasuredTime {
 public:
  struct Moment {
    double now = 0;
    double paused = 0;  // seconds so far
  };

  [[nodiscard]] bool is_open() const { return !windows_.empty() && !windows_.back().closed; }
  // Each `call` is a correlation id.
  void open(std::uint32_t call, Moment moment);
  void close(std::uint32_t call, Moment moment);
  void add_kernel(std::uint32_t call, double start, double end);
  bool holds(std::uint32_t call);

  [[nodiscard]] Window total(Moment present) const;

 private:
  struct Span {
    std::int64_t first_call;
    Moment opened;
    double backlog_end;
    std::int64_t last_call = std::numeric_limits<std::int64_t>::max();
    std::optional<Moment> closed{};
    double kernels_start = std::numeric_limits<double>::max();
    double kernels_end = 0;
  };
  struct Sum {
    Window window;
    std::optional<double> end;

    void add(const Span& span, Moment present);
  };

  std::int64_t unwrapped(std::uint32_t call);
  // The window that holds the call, or else the next.
  std::deque<Span>::iterator window_from(std::int64_t call);

  std::deque<Span> windows_;
  Sum forgotten_;
  double backlog_end_ = 0;  // of the next window
  std::int64_t latest_call_ = 0;
};

}  // namespace flopstat
