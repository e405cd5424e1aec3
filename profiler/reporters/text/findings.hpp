#pragma once

#include <string>

#include "analysis/report.hpp"

namespace flopstat {

// The largest, a line each, or with `details` all of them and their evidence. Empty if there are none.
std::string findings_table(const Report& report, std::size_t width, bool details);

}  // namespace flopstat
