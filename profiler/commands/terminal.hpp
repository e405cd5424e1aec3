// The two ways in which flopstat draws on a terminal.
#pragma once

#include <termios.h>

#include <optional>
#include <span>
#include <string>

#include "commands/line_sink.hpp"

namespace flopstat {

struct TerminalSize {
  std::size_t columns = 80;
  std::size_t rows = 24;
};
// The default where there is no terminal.
TerminalSize terminal_size(int descriptor);

// False for a pipe, a file, or a terminal that cannot move its cursor.
bool can_draw_on(int descriptor);
bool is_in_background(int descriptor);

// Takes over stdout's terminal, and reads stdin's keys at once, until it is destroyed.
class FullScreen {
 public:
  FullScreen();
  ~FullScreen();
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;

  static void draw(std::span<const std::string> lines);
  [[nodiscard]] bool reads_keys() const { return callers_mode_.has_value(); }

 private:
  std::optional<termios> callers_mode_;
};

// Keeps the last row of stderr's terminal, while the program's output scrolls above it.
// There is one at most.
class StatusRow : public LineSink {
 public:
  ~StatusRow() override;
  void show(std::string_view line) override;
};

}  // namespace flopstat
