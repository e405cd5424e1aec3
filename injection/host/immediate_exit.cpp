#include "host/immediate_exit.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <string_view>
#include <thread>

#include "host/imports.hpp"

namespace flopstat {
namespace {

// A signal handler may call _exit, so the caller only waits, and another thread does the work.
sem_t exit_begun;
sem_t exit_allowed;
std::atomic<bool> is_exiting = false;
pid_t owner = 0;
std::chrono::seconds longest_delay;

bool take(sem_t& semaphore, std::chrono::nanoseconds timeout) {
  const auto deadline = std::chrono::system_clock::now().time_since_epoch() + timeout;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(deadline);
  const timespec until{seconds.count(), (deadline - seconds).count()};
  int result = 0;
  while ((result = sem_timedwait(&semaphore, &until)) != 0 && errno == EINTR) {
  }
  return result == 0;
}

void hold_exit() {
  if (getpid() != owner) return;
  is_exiting = true;
  sem_post(&exit_begun);
  if (take(exit_allowed, longest_delay)) let_exit();  // for another thread that exits too
}

[[noreturn]] void exit_after_holding(int status) {
  hold_exit();
  _exit(status);
}

}  // namespace

void delay_immediate_exits(std::chrono::seconds patience) {
  sem_init(&exit_begun, 0, 0);
  sem_init(&exit_allowed, 0, 0);
  owner = getpid();
  longest_delay = patience;
  static_cast<void>(std::at_quick_exit(hold_exit));
  add_redirection({[](std::string_view name) { return name == "_exit" || name == "_Exit"; },
                   [](const Import&) { return reinterpret_cast<void*>(exit_after_holding); }});
}

bool wait_for_immediate_exit(std::chrono::milliseconds timeout) { return take(exit_begun, timeout); }

void yield_to_immediate_exit() {
  if (is_exiting) std::this_thread::sleep_for(2 * longest_delay);
}

void let_exit() { sem_post(&exit_allowed); }

}  // namespace flopstat
