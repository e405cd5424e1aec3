#pragma once

#include <algorithm>
#include <cstdint>

#include "common/settings.hpp"

namespace flopstat {

// How much of the budget a need may use. The last two are for work whose FLOPs are known without the
// counters, and the last includes the one before.
enum class Allowance : std::uint8_t { whole, extras, size_classes, count_ };

// How the program was held up.
enum class Delay : std::uint8_t {
  wait,        // its thread stood still while the GPU did its work
  pause,       // the time was lost, though the GPU may have been busy
  idle_pause,  // nothing of the program's ran, so its timers are long by just this much
};

// The seconds for which the process may be held up.
class Budget {
 public:
  explicit Budget(BudgetLimit limit, bool one_of_many_ranks = false)
      : limit_(limit), one_of_many_ranks_(one_of_many_ranks) {}

  // Holding this process up holds up the job's other ranks too.
  [[nodiscard]] bool is_shared_with_ranks() const { return one_of_many_ranks_; }

  void charge(double seconds, Delay delay) {
    spent_ += seconds;
    if (delay != Delay::wait) paused_ += seconds;
    if (delay == Delay::idle_pause) idle_ += seconds;
  }
  [[nodiscard]] double spent() const { return spent_; }
  [[nodiscard]] double paused() const { return paused_; }
  [[nodiscard]] double idle() const { return idle_; }
  [[nodiscard]] double left(double now) const {
    return limit_.seconds + (limit_.share_of_run * (now - paused_)) - spent_;
  }

  [[nodiscard]] Budget within(Allowance allowance) const {
    return allowance == Allowance::whole ? *this : part(allowance == Allowance::extras ? 0.15 : 0.3);
  }

  [[nodiscard]] double share_used(double now) const {
    return left(now) > 0 ? spent_ / (spent_ + left(now)) : 1;
  }

  // Work that takes a twentieth of the GPU's time may use all that is left, and smaller work less. As the
  // budget runs down, only the largest uncounted work still qualifies.
  [[nodiscard]] bool affords(double cost, double share_of_gpu_time, double now) const {
    return cost <= left(now) * std::min(1.0, 20 * share_of_gpu_time);
  }

 private:
  // A share of the limit, with only the pauses charged to it.
  [[nodiscard]] Budget part(double share) const {
    Budget smaller({limit_.seconds * share, limit_.share_of_run * share}, one_of_many_ranks_);
    smaller.spent_ = smaller.paused_ = paused_;
    return smaller;
  }

  BudgetLimit limit_;
  bool one_of_many_ranks_;
  double spent_ = 0;
  double paused_ = 0;
  double idle_ = 0;
};

}  // namespace flopstat
