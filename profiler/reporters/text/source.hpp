#pragma once

#include "reporters/text/report.hpp"

namespace flopstat {

// Empty except with Grouping::source.
std::string source_table(const Report& report, const TextOptions& options);

}  // namespace flopstat
