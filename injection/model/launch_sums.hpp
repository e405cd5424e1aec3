// Sums over stretches of a log of launches, with the gaps between them.
#pragma once

#include <vector>

#include "model/launch_log.hpp"

namespace flopstat {

// When the GPU had a kernel to run. An untraced one is taken to start once those before it have ended.
class Occupancy {
 public:
  explicit Occupancy(const LaunchLog& log);

  // From the end of all before that launch, to its start.
  [[nodiscard]] double gap_before(std::size_t launch) const { return places_[launch].gap; }
  [[nodiscard]] double start_of(std::size_t launch) const { return places_[launch].start; }
  // Since the log's first launch.
  [[nodiscard]] double busy_before(std::size_t launch) const { return places_[launch].busy_before; }
  [[nodiscard]] double busy_until(double time) const;

 private:
  struct Place {
    double start;
    double busy_before;
    double gap;
  };
  std::vector<Place> places_;  // and one for the end
};

struct Count {
  std::uint64_t times = 0;
  double seconds = 0;

  void add(double more) {
    ++times;
    seconds += more;
  }
};

// Of one of the log's sources.
struct SourceSums {
  Count launches;
  EnumArray<Gap, Count> gaps;
  Count chained;
};

struct LaunchSums {
  std::vector<SourceSums> by_source;

  // Each of those launches, and the gap after it.
  void add(const LaunchLog& log, const Occupancy& occupancy, std::size_t first, std::size_t end);
};

}  // namespace flopstat
