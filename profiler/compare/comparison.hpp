// What changed between two runs. The reporters of `flopstat diff` print this.
#pragma once

#include "compare/timed_run.hpp"

namespace flopstat {

struct Change {
  std::optional<double> before;
  std::optional<double> after;
  double noise = 0;  // in their unit

  [[nodiscard]] bool known() const { return before && after; }
  [[nodiscard]] double difference() const { return before && after ? *after - *before : 0; }
  [[nodiscard]] bool beyond_noise() const;
  // Of `before`; nothing if that is 0, or either is unknown.
  [[nodiscard]] std::optional<double> percent() const;
  [[nodiscard]] std::optional<double> noise_percent() const;
};

struct WorkChange {
  Change seconds;
  Change launches;
  EnumArray<Precision, Change> operations;
  Change dram_bytes;
  std::vector<Precision> precisions;  // those that either run used, the main one first

  [[nodiscard]] bool operations_changed() const;
};

enum class Presence : std::uint8_t { both, missing, added };

struct RowChange {
  std::string name;
  std::optional<Geometry> geometry;
  std::string range;
  Presence presence = Presence::both;
  WorkChange work;

  [[nodiscard]] bool work_changed() const {
    return work.launches.beyond_noise() || work.operations_changed();
  }
};

// What the user waits for. Each is in seconds, and unknown where the runs give no fair comparison.
enum class Wait : std::uint8_t {
  elapsed,  // see Elapsed
  run,      // with start-up and exit
  busiest,  // see TimedRun
  copies,   // for one GPU
  count_
};

// Of runs whose steps are the same thing.
struct StepChange {
  Change steps;
  Change seconds;
  Change idle_fraction;
};

struct Comparison {
  Report before;
  Report after;
  WorkChange totals;
  Change computing;  // the seconds of the kernels that do not communicate
  Change threads;
  EnumArray<Wait, Change> waits;
  std::optional<StepChange> step;
  double measuring_noise = 0;   // the part of the elapsed time's noise that is flopstat's own
  std::vector<RowChange> rows;  // the largest change in time first
  std::optional<Change>
      replacement;                  // the seconds of all missing rows and of all new ones, if there are both
  std::vector<std::string> doubts;  // sentences on why the times cannot be compared
};

Comparison compare(TimedRun before, TimedRun after);

}  // namespace flopstat
