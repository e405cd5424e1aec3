#pragma once

#include "analysis/report.hpp"

namespace flopstat {

// Sentences on the spread over ranks, and on missing ones. None for a job without ranks.
std::vector<std::string> rank_lines(const Report& report);

}  // namespace flopstat
