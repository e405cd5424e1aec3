// Compares what a reference case is known to do with what flopstat reported of it.
#pragma once

#include "analysis/figures.hpp"
#include "peaks/cases.hpp"

namespace flopstat {

// One run of a case, as an unprofiled process saw it.
struct Reference {
  const Case* of;
  int rounds = 0;
  double amount = 0;
  double seconds = 0;  // of the fastest run, by events
  std::string symbol;
};

enum class Grade : std::uint8_t { passed, failed, skipped, count_ };
std::string_view name(Grade verdict);

// For one run.
struct Check {
  const Case* of;
  Grade verdict = Grade::passed;
  std::string reason{};  // for any other verdict
  std::optional<double> analytic{};
  std::optional<double> counted{};
  std::optional<double> event_seconds{};
  std::optional<double> reported_seconds{};
  std::optional<double> percent_of_peak{};
};

// `kernels` are the report's figures for the kernels that made `runs` runs.
Check compare(const Reference& reference, std::span<const Figures> kernels, int runs);

struct Validation {
  std::string device;
  std::vector<Check> checks;
  std::vector<std::string> notes;

  [[nodiscard]] std::size_t count(Grade verdict) const;
  [[nodiscard]] bool passed() const { return count(Grade::failed) == 0 && count(Grade::passed) > 0; }
};

}  // namespace flopstat
