#pragma once

#include <optional>

#include "model/range_clock.hpp"
#include "model/steady_state.hpp"

namespace flopstat {

// What the order of a GPU's launches shows: its steps, its gaps and the time in each range. When the log is
// full, its older part goes into sums.
class Steps {
 public:
  struct Summary {
    std::optional<StepsRecord> steps;
    LaunchSums sums;  // of the measured steps, or of the whole run if there are none
    std::vector<RangeTimeRecord> ranges;
    double outer_copy_seconds = 0;
  };

  [[nodiscard]] LaunchLog& log() { return log_; }
  [[nodiscard]] const LaunchLog& log() const { return log_; }
  [[nodiscard]] RangeClock& ranges() { return ranges_; }

  // Call after adding to either.
  void digest();

  // It takes a pass over the log, so unless it `is_last`, it may be of an earlier time.
  [[nodiscard]] const Summary& summary(double now, bool is_last) const;

 private:
  // A program may go from one loop to another, as from autotuning to training.
  struct Phases {
    std::optional<SteadyState> current;
    std::optional<SteadyState> longest_before;
  };

  // Adds the steps that end by the launch `end`. Returns where the last of them does, or 0.
  std::size_t advance(Phases& phases, const Occupancy& occupancy, std::size_t end) const;

  // Once the step is known, a short log will do, and takes less time under the lock.
  bool can_forget_early();

  LaunchLog log_;
  RangeClock ranges_;
  Phases phases_;
  bool has_left_its_steps_ = false;  // so the log must fill, to show the next
  LaunchSums forgotten_;
  std::optional<double> first_copy_seconds_;  // before the first kernel, once the log has forgotten it
  mutable Summary summary_;
  mutable std::size_t next_summary_ = 0;  // the log's size at which it is made again
};

}  // namespace flopstat
