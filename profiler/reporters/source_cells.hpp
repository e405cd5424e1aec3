// The table of a kernel's source lines, for the text, the page and Markdown.
#pragma once

#include <string>
#include <vector>

#include "analysis/report.hpp"

namespace flopstat {

// One precision of one line.
struct SourceCells {
  const SourceRow* row = nullptr;
  std::optional<double> percent;  // of the kernel's FLOPs in that precision
  std::string share;
  std::string type;
  std::string flops;
  std::string at_most;  // empty where it is no more
};

// The kernel's main precision first, and in each the largest line first.
std::vector<SourceCells> source_cells(const SourceKernel& kernel);

struct SourceTable {
  const SourceKernel* kernel = nullptr;
  std::vector<SourceCells> shown;
};

struct SourceTables {
  std::vector<SourceTable> tables;
  std::vector<std::string> remarks;
};

// With `top` rows in all, shared among the kernels, or every row for 0.
SourceTables source_tables(const SourceView& view, std::size_t top,
                           std::string_view how_to_see_all = "--top 0 shows all");

}  // namespace flopstat
