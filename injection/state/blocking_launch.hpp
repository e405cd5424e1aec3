#pragma once

#include <atomic>
#include <chrono>

#include "model/device_stats.hpp"

namespace flopstat {

// The launch that holds its thread while it is counted or on trial, if one does. Any thread may look at it.
class BlockingLaunch {
 public:
  class Ending {
   public:
    explicit Ending(BlockingLaunch& launch) : launch_(launch) {}
    ~Ending() {
      launch_.kernel_ = nullptr;
      launch_.stats_ = nullptr;
    }
    Ending(const Ending&) = delete;
    Ending& operator=(const Ending&) = delete;

   private:
    BlockingLaunch& launch_;
  };

  void begin(const DeviceStats& stats, const Kernel& kernel) {
    since_ = std::chrono::steady_clock::now();
    stats_ = &stats;
    kernel_ = &kernel;
  }

  // Null if there is none.
  [[nodiscard]] const Kernel* kernel() const { return kernel_; }
  [[nodiscard]] bool belongs_to(const DeviceStats& stats) const { return stats_ == &stats; }
  [[nodiscard]] std::chrono::steady_clock::duration time_so_far() const {
    return std::chrono::steady_clock::now() - since_.load();
  }

 private:
  std::atomic<const Kernel*> kernel_ = nullptr;
  std::atomic<const DeviceStats*> stats_ = nullptr;
  std::atomic<std::chrono::steady_clock::time_point> since_;
};

}  // namespace flopstat
