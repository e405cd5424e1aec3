// What a profile keeps of the order of a GPU's launches. docs/internals/steps.md gives the method.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/enum_array.hpp"
#include "common/stats.hpp"

namespace flopstat {

// What told one step from the next, from the weakest sign to the strongest.
enum class StepSign : std::uint8_t { pattern, token, optimizer, range, count_ };
std::string_view name(StepSign sign);

// Times are seconds, less flopstat's pauses.
struct StepsRecord {
  StepSign sign = StepSign::pattern;
  std::string marker;       // the range's name, or else the symbol of the kernel that divides the steps
  std::uint64_t steps = 0;  // with those that were not measured
  Stats seconds;            // of the measured ones
  double median_seconds = 0;
  double idle_seconds = 0;  // in the measured ones
  double startup_seconds = 0;
  std::uint64_t slow_steps = 0;  // rare ones, which were not measured
  double slow_seconds = 0;
};

// The part of a work record that ran in the measured steps.
struct StepShare {
  double of_launches = 0;
  double of_seconds = 0;
};

// Why no kernel ran between two that did.
enum class Gap : std::uint8_t { launch, stall, read_back, copy_to_device, copy_to_host, other_copy, count_ };
std::string_view name(Gap gap);

// Something that recurs, and the kernel at which it took longest.
struct Occurrences {
  std::uint64_t times = 0;
  double seconds = 0;
  std::string symbol;
  std::string range;
};

// Of the measured steps, or of the whole run if it has none.
struct SequenceRecord {
  EnumArray<Gap, Occurrences> gaps;  // at the kernel before a read_back or copy_to_host, and after the others
  Occurrences chained;  // elementwise kernels that follow another, each with the shorter one's time
  double outer_copy_seconds =
      0;  // of the whole run: to and from the host, before its first kernel or after its last
};

// The time that the host spent in one path of NVTX ranges.
struct RangeTimeRecord {
  std::string range;
  std::uint64_t entries = 0;
  double seconds = 0;       // less flopstat's pauses
  double idle_seconds = 0;  // of the GPU meanwhile
};

}  // namespace flopstat
