// The parts of the text report that go kernel by kernel.
#pragma once

#include <span>
#include <string>

#include "analysis/report.hpp"

namespace flopstat {

// A line for each of `rows`, which are the first of the report's.
std::string kernel_table(const Report& report, std::span<const Row> rows, std::size_t width);

// The same for the first of the report's `range_rows`.
std::string range_table(const Report& report, std::span<const Row> rows, std::size_t width);

// The few kernels whose roofs would save the most time. Empty if none would save much.
std::string time_to_win_table(const Report& report, std::size_t width);

// "88% of the DRAM roof"
std::string share_of_roof(const Verdict& verdict);

}  // namespace flopstat
