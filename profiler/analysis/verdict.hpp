// What limits some work, and how much time there is to win. docs/internals/verdicts.md gives the method.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/enum_array.hpp"

namespace flopstat {

enum class Bound : std::uint8_t { compute, memory, parallelism, latency, count_ };
std::string_view name(Bound bound);

// The roofs over a kernel. That of compute is adjusted for its precisions and its share of FMAs.
enum class Limit : std::uint8_t { compute, dram, l2, count_ };
std::string_view name(Limit limit);

// Sums over the work that could be judged, which is done one record at a time.
struct Judgement {
  EnumArray<Bound, double> seconds;
  EnumArray<Bound, double> seconds_to_win;
  EnumArray<Limit, double> seconds_at_roof;  // each record's, under the roof that it came nearest to
  double cached_seconds = 0;                 // of work that was faster than DRAM could have fed it

  void merge(const Judgement& other);
};

struct Verdict {
  Bound bound;  // for most of the time
  Limit roof;
  double percent_of_roof;
  double seconds_to_win;
};

// Nothing unless nearly all of the work's `seconds` were judged.
std::optional<Verdict> verdict_on(const Judgement& judgement, double seconds);

}  // namespace flopstat
