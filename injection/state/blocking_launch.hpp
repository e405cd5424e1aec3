#pragma once

#include <atomic>
#include <chrono>

#include "model/ledger.hpp"

namespace flopstat {

// The launch that holds its thread while it is counted or on trial, if one does. Any thread may look at it.
class BlockingLaunch {
 public:
  class Ending {
   public:
    explicit Ending(BlockingLaunch& launch) : launch_(launch) {}
    ~Ending() {
      launch_.kernel_ = nullptr;
      launch_.ledger_ = nullptr;
    }
    Ending(const Ending&) = delete;
    Ending& operator=(const Ending&) = delete;

   private:
    BlockingLaunch& launch_;
  };

  void begin(const Ledger& ledger, const Kernel& kernel) {
    since_ = std::chrono::steady_clock::now();
    ledger_ = &ledger;
    kernel_ = &kernel;
  }

  // Null if there is none.
  [[nodiscard]] const Kernel* kernel() const { return kernel_; }
  [[nodiscard]] bool belongs_to(const Ledger& ledger) const { return ledger_ == &ledger; }
  [[nodiscard]] std::chrono::steady_clock::duration time_so_far() const {
    return std::chrono::steady_clock::now() - since_.load();
  }

 private:
  std::atomic<const Kernel*> kernel_ = nullptr;
  std::atomic<const Ledger*> ledger_ = nullptr;
  std::atomic<std::chrono::steady_clock::time_point> since_;
};

}  // namespace flopstat
