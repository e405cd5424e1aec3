#pragma once

#include <span>
#include <string>

#include "analysis/report.hpp"

namespace flopstat {

// A line for each of `rows`, which are in the order of `as_tree`.
std::string range_table(const Report& report, std::span<const RangeRow> rows, std::size_t width);

}  // namespace flopstat
