#pragma once

#include <optional>

#include "counting/budget.hpp"
#include "model/device_stats.hpp"

namespace flopstat {

// Charges one context's delays to the budget. Inside a hook no time goes uncharged: what falls between two
// charges is an idle pause if the GPU is known to be idle, and otherwise a wait.
class DelayClock {
 public:
  // Lasts as long as a hook's work on the context.
  template <class Time>
  class InHook {
   public:
    InHook(DelayClock& clock, Time& time) : clock_(clock), time_(time) {
      clock.charged_until_ = time.now();
      clock.gpu_is_idle_.reset();
    }
    ~InHook() {
      const double now = time_.now();
      clock_.skip(now, now);
      clock_.charged_until_.reset();
    }
    InHook(const InHook&) = delete;
    InHook& operator=(const InHook&) = delete;

   private:
    DelayClock& clock_;
    Time& time_;
  };

  DelayClock(DeviceStats& stats, Budget& budget) : stats_(stats), budget_(budget) {}

  [[nodiscard]] DeviceStats& stats() const { return stats_; }
  [[nodiscard]] Budget& budget() const { return budget_; }
  // The sum of this context's idle pauses.
  [[nodiscard]] double idle() const { return idle_; }

  // The first look in a hook also speaks for the time before it.
  void saw_gpu(bool idle, double now) {
    if (!gpu_is_idle_) gpu_is_idle_ = idle;
    skip(now, now);
    gpu_is_idle_ = idle;
  }

  [[nodiscard]] bool in_hook() const { return charged_until_.has_value(); }
  void charge(double start, double end, Delay delay) {
    skip(start, end);
    add(start, end, delay);
  }
  // For time that is the program's own.
  void skip(double start, double end) {
    if (!charged_until_) return;
    const double from = *charged_until_;
    add(from, start, gpu_is_idle_.value_or(false) ? Delay::idle_pause : Delay::wait);
    charged_until_ = std::max(from, end);
  }

 private:
  void add(double from, double until, Delay delay) {
    const double seconds = until - from;
    if (seconds <= 0) return;
    budget_.charge(seconds, delay);
    if (delay == Delay::idle_pause) idle_ += seconds;
    if (delay != Delay::wait) stats_.add_pause(from, seconds);
  }

  DeviceStats& stats_;
  Budget& budget_;
  std::optional<double> charged_until_;  // absent outside a hook
  std::optional<bool> gpu_is_idle_;
  double idle_ = 0;
};

}  // namespace flopstat
