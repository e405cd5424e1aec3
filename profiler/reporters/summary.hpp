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

// The answer: rates, losses, copies and energy.
std::vector<std::string> headline(const Report& report);

// What to know before reading any figure.
std::vector<std::string> warnings(const Report& report);

// What was counted, and what is notable about some kernels.
std::vector<std::string> remarks(const Report& report);

}  // namespace flopstat
