// From a kernel's counts to its lines'. Each counter's total is an equation in how often the blocks ran, and
// a line is given what it has in every solution. docs/internals/source-lines.md has the method.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "common/source_map.hpp"

namespace flopstat {

struct LineFlops {
  Operations least;
  Operations most;
};

// By path and line.
using FlopsByLine = std::map<std::pair<std::string, std::uint32_t>, LineFlops>;

// Adds to each line of the map. Counts that its code cannot have made add only to `most`.
void add_line_flops(const SourceMap& map, const Counts& counts, FlopsByLine& lines);

}  // namespace flopstat
