#pragma once

#include <atomic>
#include <mutex>

#include "cuda/api.hpp"

namespace flopstat {

// A launch with no code for this GPU fails in the runtime, and never reaches the driver. The runtime's
// callbacks show it, but slow every launch. So they are on for the first launches, and after code has failed
// to load. Any thread may use it.
class RuntimeWatch {
 public:
  explicit RuntimeWatch(const Api& api) : api_(api) {}

  // Throws CudaError.
  void start(CUpti_SubscriberHandle subscriber);
  void listen(bool listens);
  void launch_succeeded();
  void driver_call_failed(CUpti_CallbackId id);

 private:
  void set_enabled(bool enabled) const;

  const Api& api_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::atomic<std::uint64_t> launches_ = 0;
  std::mutex mutex_;
  bool load_failed_ = false;
};

}  // namespace flopstat
