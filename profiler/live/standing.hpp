// What a process had done when it last wrote its file, and what it did between two such readings.
#pragma once

#include <map>
#include <set>

#include "analysis/processes.hpp"

namespace flopstat {

// An amount of work, or that amount a second.
struct Done {
  double launches = 0;
  double seconds = 0;
  double counted_seconds = 0;  // see Figures for these three
  double tensor_seconds = 0;
  double seconds_without_vector = 0;
  double memory_seconds = 0;  // with the bytes known
  Operations operations;
  double dram_read = 0;
  double dram_write = 0;
  bool fp16_is_upper_bound = false;

  void add(const Done& other, double factor = 1);
  [[nodiscard]] double known_seconds(Precision precision) const;
  [[nodiscard]] bool is_lower_bound(Group group) const;
};

// Holds each symbol once, however many ranks launch it.
using Symbols = std::set<std::string, std::less<>>;

struct GpuStanding {
  // One work record.
  struct DurationBucket {
    Done done;
    Stats time;  // as traced
  };
  using Buckets = std::vector<DurationBucket>;

  DeviceRecord device;  // without its series
  double seconds = 0;   // see ProcessRecord for these two
  double paused_seconds = 0;
  double busy_seconds = 0;
  std::map<std::pair<std::string_view, std::optional<Geometry>>, Buckets> shapes;  // by symbol and size

  // The second up to which all its work is known.
  [[nodiscard]] double horizon() const { return device.traced_until.value_or(seconds); }
  [[nodiscard]] Done total() const;
};

// One for each of the process's GPUs. They refer to `symbols`.
std::vector<GpuStanding> standings_of(const Process& process, Symbols& symbols);

struct Progress {
  double seconds = 0;  // less flopstat's pauses
  double paused_seconds = 0;
  double busy_seconds = 0;
  std::map<std::string_view, Done> kernels;  // by symbol
  double joules = 0;
  double metered_seconds = 0;  // that `joules` covers
  PipeActivity activity;

  void add(const Progress& other);
};

Progress progress_between(const GpuStanding& before, const GpuStanding& after);

}  // namespace flopstat
