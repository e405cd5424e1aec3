#pragma once

#include <span>

#include "sass/line_table.hpp"
#include "sass/probe_sites.hpp"

namespace flopstat::sass {

// Credits the arithmetic that each probe counts to its lines. The table must be of that code.
SourceMap map_to_source(std::span<const Instruction> code, unsigned architecture, const ProbeSites& sites,
                        const LineTable& table);

}  // namespace flopstat::sass
