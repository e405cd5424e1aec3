// The parts of the page. Each is empty where the report has nothing for it.
#pragma once

#include <span>

#include "analysis/report.hpp"
#include "reporters/page/markup.hpp"

namespace flopstat {

Markup timeline_section(const Report& report);
Markup tree_section(const Report& report);
Markup ranks_section(const Report& report);
Markup source_section(const Report& report);

// Ranks wait for the slowest in their communication kernels, which would hide it.
inline double work_seconds(const Figures& figures) { return figures.seconds - figures.communication_seconds; }

// A row's id is `prefix`, a dash and its index.
Markup sortable_table(const Report& report, std::span<const Row> rows, Grouping grouping,
                      std::string_view heading, std::string_view prefix);

}  // namespace flopstat
