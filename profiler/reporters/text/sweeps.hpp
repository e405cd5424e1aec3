#pragma once

#include <string>

#include "reporters/text/report.hpp"

namespace flopstat {

// A ranking for each of the report's sweeps, with a blank line before it.
std::string sweep_tables(const Report& report, const TextOptions& options);

}  // namespace flopstat
