#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>

namespace flopstat {

// The session's lock. While it is open, launches take the fast path past it. Taking it closes it.
class Gate {
 public:
  // `may_open` is called at each release, still under the lock.
  explicit Gate(std::function<bool()> may_open) : may_open_(std::move(may_open)) {}

  void lock();
  bool try_lock();
  bool try_lock_for(std::chrono::nanoseconds timeout);
  void unlock();

  // Takes the lock and leaves it open, for work that queues nothing on the GPU and leaves CUPTI alone. It
  // lets others go first.
  bool lock_open(std::chrono::nanoseconds timeout);
  // Under the lock. A launch that has passed is in Program::calls_entered by then.
  void close() { is_open_ = false; }

  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] bool is_awaited() const { return waiting_.load(std::memory_order_relaxed) > 0; }

 private:
  bool spin();

  std::function<bool()> may_open_;
  std::timed_mutex mutex_;
  std::atomic<int> waiting_ = 0;
  std::atomic<bool> is_open_ = false;
};

}  // namespace flopstat
