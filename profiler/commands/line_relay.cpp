#include "commands/line_relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string>
#include <system_error>
#include <utility>

#include "commands/output.hpp"

namespace flopstat {
namespace {

class Relay {
 public:
  Relay(int output, int control) : output_(output), control_(control) {}

  [[noreturn]] void run() {
    while (output_ >= 0 || control_ >= 0) {
      std::array<pollfd, 2> sources = {{{output_, POLLIN, 0}, {control_, POLLIN, 0}}};
      if (poll(sources.data(), sources.size(), -1) < 0) continue;
      if (sources[0].revents != 0) pass_output();
      if (sources[1].revents != 0) take_line();
    }
    _exit(0);
  }

 private:
  // Empty at the end, when the descriptor is -1.
  std::string_view read_from(int& descriptor) {
    const ssize_t size = read(descriptor, buffer_.data(), buffer_.size());
    if (size > 0) return {buffer_.data(), static_cast<std::size_t>(size)};
    descriptor = -1;
    return {};
  }

  // If the reader has left, the program must find out as it would without us.
  static void put(std::string_view text) {
    if (!write_all(STDERR_FILENO, text)) _exit(0);
  }

  void put_waiting_line() { put(std::exchange(waiting_, {})); }

  std::size_t pass_output() {
    const std::string_view text = read_from(output_);
    const std::size_t whole_lines = text.rfind('\n') + 1;
    put(text.substr(0, whole_lines));
    if (whole_lines > 0) put_waiting_line();
    put(text.substr(whole_lines));
    if (!text.empty()) in_a_line_ = whole_lines < text.size();
    return text.size();
  }

  void take_line() {
    const int control = control_;
    waiting_ = read_from(control_);
    if (!in_a_line_) put_waiting_line();
    if (control_ >= 0) return;
    int queued = 0;
    if (output_ >= 0) ioctl(output_, FIONREAD, &queued);
    while (queued > 0 && output_ >= 0) queued -= static_cast<int>(pass_output());
    close(control);
  }

  int output_;
  int control_;
  std::array<char, 1U << 16U> buffer_{};
  std::string waiting_;
  bool in_a_line_ = false;
};

bool is_one_file(int first, int second) {
  struct stat one{};
  struct stat other{};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

}  // namespace

LineRelay::LineRelay() : callers_stderr_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  std::array<int, 2> output{};
  std::array<int, 2> control{};
  const bool ready = callers_stderr_ >= 0 && pipe2(output.data(), O_CLOEXEC) == 0 &&
                     socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control.data()) == 0;
  const pid_t relay = ready ? fork() : -1;
  if (relay < 0) throw std::system_error(errno, std::generic_category(), "cannot relay stderr");
  if (relay == 0) {
    // What the program says after Ctrl-C must still get through.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    for (const int unused : {STDIN_FILENO, STDOUT_FILENO, callers_stderr_, output[1], control[1]}) {
      if (unused != output[0] && unused != control[0]) close(unused);
    }
    Relay(output[0], control[0]).run();
  }
  if (is_one_file(STDOUT_FILENO, STDERR_FILENO)) dup2(output[1], STDOUT_FILENO);
  dup2(output[1], STDERR_FILENO);
  for (const int unused : {output[0], output[1], control[0]}) close(unused);
  control_ = control[1];
}

LineRelay::~LineRelay() {
  dup2(callers_stderr_, STDERR_FILENO);
  shutdown(control_, SHUT_WR);
  for (char end = 0; read(control_, &end, 1) < 0 && errno == EINTR;) {
  }
  close(control_);
  close(callers_stderr_);
}

void LineRelay::show(std::string_view line) {
  const std::string text = std::string(line) + '\n';
  send(control_, text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace flopstat
