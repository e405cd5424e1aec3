// What `top` and `run --live` print.
#pragma once

#include <deque>

#include "live/live_view.hpp"

namespace flopstat {

struct Screen {
  std::size_t width = 80;
  std::size_t height = 0;  // 0 for no limit
  std::size_t top = 10;    // kernels and processes; 0 for all
  bool color = false;
  bool unicode = false;
};

// The work a second at each refresh, the oldest first.
using LiveHistory = std::deque<std::optional<Done>>;
inline constexpr std::size_t longest_history = 60;

// No line is wider than the screen, and none has its line end.
std::vector<std::string> live_screen(const LiveView& view, const LiveHistory& history, const Screen& screen);

std::string live_line(const LiveView& view, bool filtered);
std::string live_as_json(const LiveView& view);

// "1 dead, 3 running"
std::string process_states(const LiveView& view);
// Why the view has no rates.
std::string why_no_rates(const LiveView& view);
// "<" for an upper bound, ">" for a lower one, or nothing.
std::string_view rate_mark(const Done& work, Precision precision);
// ">267 TFLOP/s" and ">1.21 TB/s", of work a second.
std::string marked_rate(const Done& work, Precision precision);
std::string marked_bandwidth(const Done& work);
// False if some of the work's FLOPs are unknown.
bool is_counted(const Done& work);

}  // namespace flopstat
