#include "session/gate.hpp"

namespace flopstat {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Our own threads give way sooner than this, and waking a thread takes about as long.
constexpr auto longest_spin = 50us;

}  // namespace

bool Gate::spin() {
  for (const auto deadline = Clock::now() + longest_spin; Clock::now() < deadline;) {
    if (mutex_.try_lock()) return true;
  }
  return false;
}

bool Gate::try_lock() {
  if (!mutex_.try_lock()) return false;
  close();
  return true;
}

void Gate::lock() {
  if (try_lock()) return;
  ++waiting_;
  if (!spin()) mutex_.lock();
  --waiting_;
  close();
}

bool Gate::try_lock_for(std::chrono::nanoseconds timeout) {
  ++waiting_;
  const bool is_taken = mutex_.try_lock_for(timeout);
  --waiting_;
  if (is_taken) close();
  return is_taken;
}

void Gate::unlock() {
  is_open_.store(may_open_(), std::memory_order_release);
  mutex_.unlock();
}

bool Gate::lock_open(std::chrono::nanoseconds timeout) {
  for (const auto deadline = Clock::now() + longest_spin; Clock::now() < deadline;) {
    if (!is_awaited() && mutex_.try_lock()) return true;
  }
  return mutex_.try_lock_for(timeout);
}

}  // namespace flopstat
