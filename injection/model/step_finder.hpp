// Finds the step that repeats in a log of launches. docs/internals/steps.md gives the rules.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/launch_log.hpp"

namespace flopstat {

// A step begins each time that a kernel returns after an absence.
struct Marker {
  std::uint32_t kernel = 0;
  std::size_t absence = 0;   // the least, in launches
  std::size_t every = 1;     // of those returns
  std::size_t launches = 0;  // of a usual step
  StepSign sign = StepSign::pattern;
  std::string range;  // with StepSign::range

  [[nodiscard]] bool fits(std::size_t launches_of_a_step) const;
};

// Of the log's launches.
struct Step {
  std::size_t first;
  std::size_t end;
};

// `entries` says how often each range that is named as a step was entered.
std::optional<Marker> find_marker(const LaunchLog& log, const std::map<std::string, std::size_t>& entries);

// The whole steps of the usual length.
std::vector<Step> steps_of(const LaunchLog& log, const Marker& marker);

}  // namespace flopstat
