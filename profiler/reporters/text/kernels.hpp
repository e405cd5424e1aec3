// The parts of the text report that go kernel by kernel.
#pragma once

#include <span>
#include <string>

#include "analysis/report.hpp"

namespace flopstat {

// A line for each of `rows`.
std::string figures_table(const Report& report, std::span<const Row> rows, Grouping grouping,
                          std::size_t width);

// "88% of the DRAM roof"
std::string share_of_roof(const Verdict& verdict);

}  // namespace flopstat
