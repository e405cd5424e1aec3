// What every format says of a run in words. A string is a sentence or two, in which names are not yet
// escaped.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/report.hpp"

namespace flopstat {

// "exit 0", "1 x H100 80GB HBM3", "1755 MHz (power-capped)"
std::vector<std::string> run_facts(const Report& report);

// Whether standing remarks and lesser figures are left out.
enum class Length : std::uint8_t { brief, full };

// The answer: the steady state if there is one, and otherwise the run's rates, losses, copies and energy.
std::vector<std::string> headline(const Report& report);
// Those figures of the run, if the steady state took their place.
std::vector<std::string> whole_run(const Report& report, Length length);

// What to know before reading any figure.
std::vector<std::string> warnings(const Report& report);

// What was counted, and what is notable about some kernels.
std::vector<std::string> remarks(const Report& report, Length length);

}  // namespace flopstat
