#pragma once

#include <algorithm>

#include "flopstat/settings.hpp"

namespace flopstat {

// The seconds for which the process may be held up.
class Budget {
 public:
  explicit Budget(BudgetLimit limit, bool one_of_many_ranks = false)
      : limit_(limit), one_of_many_ranks_(one_of_many_ranks) {}

  // Holding this process up holds up the job's other ranks too.
  [[nodiscard]] bool is_shared_with_ranks() const { return one_of_many_ranks_; }

  void charge(double seconds) { spent_ += seconds; }
  [[nodiscard]] double spent() const { return spent_; }
  [[nodiscard]] double left(double now) const {
    return limit_.seconds + (limit_.share_of_run * (now - spent_)) - spent_;
  }

  // Work that takes a twentieth of the GPU's time may use all that is left, and smaller work less. As the
  // budget runs down, only the largest uncounted work still qualifies.
  [[nodiscard]] bool affords(double cost, double share_of_gpu_time, double now) const {
    return cost <= left(now) * std::min(1.0, 20 * share_of_gpu_time);
  }

 private:
  BudgetLimit limit_;
  bool one_of_many_ranks_;
  double spent_ = 0;
};

}  // namespace flopstat
