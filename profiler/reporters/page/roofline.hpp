#pragma once

#include "analysis/report.hpp"
#include "reporters/page/markup.hpp"

namespace flopstat {

// More rows than these would slow a browser, and tell a reader nothing.
inline constexpr std::size_t most_rows_shown = 1000;

// A page has a title of its own, and a table for the points to link to.
enum class Setting : std::uint8_t { in_page, alone };

// Each row at its main precision, unless `only` names one.
Markup draw_roofline(const Report& report, Setting setting, std::optional<Precision> only = {});

// A circle for a vector precision, and a diamond of the same area for a tensor one.
Markup precision_marker(Precision precision, double radius);

}  // namespace flopstat
