// Keeps our work from showing in the program's threads.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cfenv>
#include <csignal>
#include <functional>
#include <optional>
#include <string_view>

#include "host/log.hpp"

namespace flopstat {

// Runs our arithmetic, and CUPTI's, with traps off, then restores the program's flags and errno. The thread
// cannot be cancelled meanwhile.
class ThreadStateGuard {
 public:
  // Saving the whole environment takes longer than most hooks, and few programs change its modes.
  ThreadStateGuard() {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    if (has_usual_modes()) return;
    std::feholdexcept(&saved_.emplace());
    std::fesetround(FE_TONEAREST);
  }
  ~ThreadStateGuard() {
    if (saved_) {
      std::fesetenv(&*saved_);
    } else if (const int ours = std::fetestexcept(FE_ALL_EXCEPT) & ~flags_; ours != 0) {
      std::feclearexcept(ours);
    }
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = saved_errno_;
  }
  ThreadStateGuard(const ThreadStateGuard&) = delete;
  ThreadStateGuard& operator=(const ThreadStateGuard&) = delete;

 private:
  static bool has_usual_modes();

  std::optional<std::fenv_t> saved_;
  int flags_ = std::fetestexcept(FE_ALL_EXCEPT);
  int saved_errno_ = errno;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

// For our part of a call that the program makes. If it fails, the call is only not counted.
template <class Step>
void run_unnoticed(const Step& step) noexcept {
  const ThreadStateGuard guard;
  try {
    step();
  } catch (const std::exception& error) {
    log_line("a call was not followed: ", error.what());
  }
}

// A write to a closed pipe, or past the limit on a file's size, raises a signal that would kill the program.
// In this scope it only fails.
class HarmlessWrites {
 public:
  HarmlessWrites();
  ~HarmlessWrites();
  HarmlessWrites(const HarmlessWrites&) = delete;
  HarmlessWrites& operator=(const HarmlessWrites&) = delete;

 private:
  sigset_t programs_mask_{};
  sigset_t ours_{};  // those that the program had not already got
};

// One line on stderr.
void warn(std::string_view message);

// Starts a detached thread that takes none of the program's signals.
void start_helper_thread(std::function<void()> body, const char* name = "flopstat");

}  // namespace flopstat
