#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/launch_sums.hpp"
#include "model/range_event.hpp"

namespace flopstat {

// How long the host was in each NVTX range, and how much of that a GPU was idle. Its size is capped.
class RangeClock {
 public:
  void add(const RangeEvent& event);
  // Some events were not seen.
  void give_up() { has_given_up_ = true; }
  [[nodiscard]] bool is_full() const { return events_.size() > LaunchLog::capacity; }

  // Sums the events before that launch, which the log is about to forget. With `all`, the later ones too.
  void settle(const LaunchLog& log, const Occupancy& occupancy, std::size_t launch, bool all);
  // Open ranges last until `now`.
  [[nodiscard]] std::vector<RangeTimeRecord> records(const LaunchLog& log, const Occupancy& occupancy,
                                                     double now) const;
  // Of those that are named as steps, since the log's start, by their names without numbers.
  [[nodiscard]] std::map<std::string, std::size_t> step_entries() const;

 private:
  struct Event {
    double time;
    RangeId range;
    std::uint16_t step_name;  // from 1, in `step_names_`
    bool is_entry;
  };
  // An entry takes away the clocks' readings, and an exit adds them.
  struct Sums {
    std::uint64_t entries = 0;
    std::uint64_t exits = 0;
    double seconds = 0;
    double busy = 0;
  };

  std::uint16_t step_name_of(const std::string& name);
  void read_clocks(Sums& sums, double time, double sign, const LaunchLog& log,
                   const Occupancy& occupancy) const;
  void count(const Event& event, Sums& sums, const LaunchLog& log, const Occupancy& occupancy) const;

  RangeBook book_;  // of its own, so that ranges with no launch crowd out none of the others
  std::unordered_map<std::uint64_t, RangeId> open_;
  std::vector<Event> events_;
  std::vector<Sums> sums_;  // by range
  std::vector<std::string> step_names_;
  double forgotten_busy_ = 0;
  bool has_given_up_ = false;
};

}  // namespace flopstat
