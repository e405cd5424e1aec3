#pragma once

#include <span>
#include <string>

#include "analysis/report.hpp"

namespace flopstat {

// A paragraph for each row, with every count in full.
std::string kernel_details(const Report& report, std::span<const Row> rows, std::size_t width);

}  // namespace flopstat
