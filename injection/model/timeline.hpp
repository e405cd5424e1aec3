#pragma once

#include <cstddef>
#include <deque>
#include <vector>

namespace flopstat {

// Seconds of something in each bin of the run. Bins double in width, so that their number stays fixed.
class Timeline {
 public:
  static constexpr std::size_t max_bins = 128;

  // The bin width of a run of that length.
  static double width_for(double run_seconds);

  void add(double start, double seconds, double share = 1);
  void merge(const Timeline& other);

  // Anything later than the run falls in its last bin.
  [[nodiscard]] std::vector<double> bins(double run_seconds) const;

 private:
  void widen_to(double width);

  double width_ = width_for(0);
  std::vector<double> bins_;
};

// The union of kernel intervals, which arrive nearly but not quite in order.
class BusyTime {
 public:
  // For a kernel, or for a graph whose kernels took that share of its time.
  void add(double start, double seconds, double share = 1);
  // For a kernel that overlapped no other, and whose start is only guessed.
  void add_alone(double start, double seconds) { timeline_.add(start, seconds); }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] double latest_end() const { return recent_.empty() ? 0 : recent_.back().end; }

 private:
  struct Interval {
    double start;
    double end;
  };
  std::deque<Interval> recent_;  // sorted and disjoint
  Timeline timeline_;
};

}  // namespace flopstat
