#pragma once

#include <deque>

#include "live/standing.hpp"

namespace flopstat {

// How fast one process has lately worked on one GPU.
class Pace {
 public:
  // `start` is the first reading, or one with no work if the process is known to have had none then.
  explicit Pace(GpuStanding start) : baseline_(std::move(start)), latest_(baseline_) {}

  void add(GpuStanding reading);

  [[nodiscard]] const GpuStanding& latest() const { return latest_; }
  // For how long a launch has been out, with no kernel ending. Nothing unless that is long.
  [[nodiscard]] std::optional<double> stuck_seconds() const;
  // About the last two seconds. Nothing before a second reading, or while it is stuck.
  [[nodiscard]] std::optional<Progress> recent() const;

 private:
  GpuStanding baseline_;  // where the newest step ends
  GpuStanding latest_;
  std::deque<Progress> steps_;  // the newest first
};

}  // namespace flopstat
