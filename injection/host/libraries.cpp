#include "host/libraries.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "host/manners.hpp"

namespace flopstat {
namespace {

using namespace std::chrono_literals;

constinit thread_local bool this_thread_forks = false;
constinit thread_local bool holds_walks_back = false;
constinit std::atomic<bool> loader_is_stuck = false;  // so that only one launch waits in vain

// A fork or a walk that takes longer is waiting for a lock that this thread holds, such as the GIL.
template <class TryLock>
bool within_a_second(const TryLock& try_lock) {
  if (try_lock()) return true;
  const ThreadStateGuard guard;
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (!try_lock()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(50us);
  }
  return true;
}

std::shared_mutex& walks() {
  static std::shared_mutex mutex;
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] {
        holds_walks_back = within_a_second([] { return mutex.try_lock(); });
        this_thread_forks = true;
      },
      [] {
        this_thread_forks = false;
        if (holds_walks_back) mutex.unlock();
      },
      [] {
        this_thread_forks = false;
        std::construct_at(&mutex);
      });
  return mutex;
}

}  // namespace

bool is_forking() { return this_thread_forks; }

LibraryWalk::LibraryWalk() : no_fork_(walks(), std::defer_lock) {
  within_a_second([&] { return no_fork_.try_lock(); });
  const auto try_lock = [] { return loader_lock() == nullptr || pthread_mutex_trylock(loader_lock()) == 0; };
  may_walk_ = loader_is_stuck ? try_lock() : within_a_second(try_lock);
  loader_is_stuck = !may_walk_;
}

LibraryWalk::~LibraryWalk() {
  if (may_walk_ && loader_lock() != nullptr) pthread_mutex_unlock(loader_lock());
}

}  // namespace flopstat
