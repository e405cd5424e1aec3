#include "host/manners.hpp"

#include <pthread.h>
#include <unistd.h>

#include <string>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace flopstat {

bool ThreadStateGuard::has_usual_modes() {
#ifdef __x86_64__
  // The C library asks only the x87 unit, and a program can set the SSE unit alone.
  if (_MM_GET_EXCEPTION_MASK() != _MM_MASK_MASK || _MM_GET_ROUNDING_MODE() != _MM_ROUND_NEAREST) return false;
#endif
  return fegetexcept() == 0 && std::fegetround() == FE_TONEAREST;
}

HarmlessWrites::HarmlessWrites() {
  sigset_t pending;
  sigpending(&pending);
  sigemptyset(&ours_);
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (sigismember(&pending, signal) == 0) sigaddset(&ours_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &ours_, &programs_mask_);
}

HarmlessWrites::~HarmlessWrites() {
  const timespec no_wait{};
  while (sigtimedwait(&ours_, nullptr, &no_wait) > 0) {
  }
  pthread_sigmask(SIG_SETMASK, &programs_mask_, nullptr);
}

void warn(std::string_view message) {
  const HarmlessWrites harmless;
  const std::string line = "flopstat: " + std::string(message) + '\n';
  // The program's own stderr buffer and lock are left alone.
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
}

void start_helper_thread(std::function<void()> body, const char* name) {
  struct BlockedSignals {
    sigset_t before{};
    BlockedSignals() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    BlockedSignals(const BlockedSignals&) = delete;
    BlockedSignals& operator=(const BlockedSignals&) = delete;
  } const inherited_by_the_thread;
  std::thread([body = std::move(body), name] {
    pthread_setname_np(pthread_self(), name);
    body();
  }).detach();
}

}  // namespace flopstat
