#include "commands/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "commands/output.hpp"
#include "common/settings.hpp"

namespace flopstat {
namespace {

constexpr std::string_view save_cursor = "\0337";
constexpr std::string_view restore_cursor = "\0338";
constexpr std::string_view erase_row = "\033[2K";
constexpr std::string_view erase_below = "\033[J";
// With all rows scrolling, one down and one up again.
constexpr std::string_view free_the_row_below = "\0337\033[r\0338\033D\033[A";
constexpr std::string_view erase_last_row_and_scroll_all = "\0337\033[r\033[9999;1H\033[2K\0338";
// The other screen, no cursor, and no wrapping of characters that are wider than we think.
constexpr std::string_view take_screen = "\033[?1049h\033[?25l\033[?7l";
constexpr std::string_view give_screen_back = "\033[?7h\033[?25h\033[?1049l";

std::string go_to_row(std::size_t row) { return fmt::format("\033[{};1H", row); }

std::atomic<bool> keeps_a_row = false;

void give_row_back() noexcept {
  if (!keeps_a_row.exchange(false)) return;
  write_all(STDERR_FILENO, free_the_row_below);
  write_all(STDERR_FILENO, erase_last_row_and_scroll_all);
}

// The shell gets its whole terminal back on Ctrl-Z.
void give_row_back_on_stop() {
  struct sigaction action{};
  if (sigaction(SIGTSTP, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER | SA_RESTART);
  action.sa_handler = [](int signal) {
    const int callers_error = errno;
    give_row_back();
    static_cast<void>(std::raise(signal));
    errno = callers_error;
  };
  sigaction(SIGTSTP, &action, nullptr);
}

}  // namespace

bool is_in_background(int descriptor) {
  const pid_t foreground = tcgetpgrp(descriptor);
  return foreground > 0 && foreground != getpgrp();
}

TerminalSize terminal_size(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {};
  return {size.ws_col, size.ws_row > 0 ? size.ws_row : TerminalSize{}.rows};
}

bool can_draw_on(int descriptor) { return isatty(descriptor) != 0 && environment("TERM") != "dumb"; }

FullScreen::FullScreen() {
  if (termios mode{}; tcgetattr(STDIN_FILENO, &mode) == 0 && !is_in_background(STDIN_FILENO)) {
    callers_mode_ = mode;
    mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
  write_all(STDOUT_FILENO, take_screen);
}

FullScreen::~FullScreen() {
  write_all(STDOUT_FILENO, give_screen_back);
  if (callers_mode_) tcsetattr(STDIN_FILENO, TCSANOW, &*callers_mode_);
}

void FullScreen::draw(std::span<const std::string> lines) {
  std::string text;
  for (std::size_t row = 0; row < lines.size(); ++row)
    text += fmt::format("{}{}{}", go_to_row(row + 1), row + 1 < lines.size() ? erase_row : erase_below,
                        lines[row]);
  print(stdout, text);
}

// One write, so that the program's own cannot come between its parts. The row is taken anew each time: the
// program or a change of size may have put the cursor there.
void StatusRow::show(std::string_view line) {
  const TerminalSize size = terminal_size(STDERR_FILENO);
  if (is_in_background(STDERR_FILENO) || size.rows < 3) return;
  give_row_back_on_stop();
  keeps_a_row = true;
  write_all(STDERR_FILENO,
            fmt::format("{}{}\033[1;{}r{}{}{:.{}}{}", free_the_row_below, save_cursor, size.rows - 1,
                        go_to_row(size.rows), erase_row, line, size.columns - 1, restore_cursor));
}

StatusRow::~StatusRow() { give_row_back(); }

}  // namespace flopstat
