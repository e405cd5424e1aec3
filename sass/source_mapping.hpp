#pragma once

#include <span>

#include "sass/line_table.hpp"
#include "sass/probe_sites.hpp"

namespace flopstat::sass {

// Credits the arithmetic that each probe counts to its lines. Each function has its table.
SourceMap map_to_source(std::span<const SitedCode> functions, std::span<const LineTable> tables,
                        unsigned architecture);

}  // namespace flopstat::sass
