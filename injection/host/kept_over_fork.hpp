#pragma once

#include <pthread.h>
#include <unistd.h>

namespace flopstat {

// The process's one State, which is never destroyed, and which a forked child goes on using. Holding its lock
// over the fork could deadlock with other libraries' fork handlers. So the child calls State::after_fork
// once, which may find the lock taken.
template <class State>
class KeptOverFork {
 public:
  static State& get() {
    [[maybe_unused]] static const int watched =
        pthread_atfork([] { parent = getpid(); }, [] { parent = 0; }, catch_up);
    catch_up();  // an earlier fork handler may be the caller
    return state();
  }

 private:
  static State& state() {
    static auto* const only = new State;
    return *only;
  }

  static void catch_up() {
    if (parent == 0 || parent == getpid()) return;
    parent = 0;
    state().after_fork();
  }

  static inline constinit thread_local pid_t parent = 0;
};

}  // namespace flopstat
