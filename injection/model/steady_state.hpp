#pragma once

#include <span>
#include <vector>

#include "model/launch_sums.hpp"
#include "model/step_finder.hpp"

namespace flopstat {

// The sums of the steps that one marker divides. Its size is capped.
class SteadyState {
 public:
  explicit SteadyState(Marker marker) : marker_(std::move(marker)) {}

  // They follow those that were added before.
  void add(const LaunchLog& log, const Occupancy& occupancy, std::span<const Step> steps);

  [[nodiscard]] const Marker& marker() const { return marker_; }
  [[nodiscard]] const LaunchSums& sums() const { return sums_; }
  [[nodiscard]] double seconds() const { return record_.seconds.sum; }
  [[nodiscard]] StepsRecord record(const LaunchLog& log) const;

 private:
  void sample(double seconds);

  Marker marker_;
  StepsRecord record_;
  LaunchSums sums_;
  std::vector<double> sample_;  // of the measured steps' seconds
  std::uint64_t random_ = 1;
  double latest_end_ = -1;
  bool has_warmed_up_ = false;
};

}  // namespace flopstat
