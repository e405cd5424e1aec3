#include "host/libraries.hpp"

#include <pthread.h>

#include <chrono>
#include <memory>
#include <thread>

namespace flopstat {
namespace {

using namespace std::chrono_literals;

constinit thread_local bool this_thread_forks = false;

std::shared_mutex& walks() {
  static std::shared_mutex mutex;
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] {
        mutex.lock();
        this_thread_forks = true;
      },
      [] {
        this_thread_forks = false;
        mutex.unlock();
      },
      [] {
        this_thread_forks = false;
        std::construct_at(&mutex);
      });
  return mutex;
}

}  // namespace

bool is_forking() { return this_thread_forks; }

// A fork that takes longer is waiting, in another handler, for a lock that this thread holds.
LibraryWalk::LibraryWalk() : lock_(walks(), std::try_to_lock) {
  if (lock_) return;
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (!lock_.try_lock() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(100us);
}

}  // namespace flopstat
