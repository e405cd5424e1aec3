// The parts of the text report that go kernel by kernel.
#pragma once

#include <span>
#include <string>

#include "analysis/report.hpp"

namespace flopstat {

// A line for each of `rows`, which are the first of the report's.
std::string kernel_table(const Report& report, std::span<const Row> rows, std::size_t width);

// "88% of the DRAM roof"
std::string share_of_roof(const Verdict& verdict);

}  // namespace flopstat
