#include "reporters/source_cells.hpp"

#include <fmt/format.h>

#include "reporters/cells.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

SourceCells cells_of(const SourceRow& row, const Figures& kernel, Precision precision) {
  const double flop = row.flop[precision];
  const double share = 100 * flop / kernel.done()[precision];
  SourceCells cells{&row, share, percent(share), label(precision, true), scaled(flop), ""};
  if (row.at_most[precision] <= flop) {
    cells.flops.insert(0, rate_mark(kernel, precision));
    return cells;
  }
  cells.share = flop == 0 || cells.share.starts_with('<') ? Cell{}.text : '>' + cells.share;
  cells.flops = flop == 0 ? Cell{}.text : '>' + cells.flops;
  cells.at_most = scaled(row.at_most[precision]);
  return cells;
}

}  // namespace

std::vector<SourceCells> source_cells(const SourceKernel& kernel) {
  const Figures& figures = kernel.figures;
  const std::string unknown = Cell{}.text;
  if (figures.flop_basis() == Basis::uncounted)
    return {{&kernel.rows.front(), {}, unknown, "-", unknown, ""}};
  std::vector<SourceCells> cells;
  for (const Precision precision : figures.precisions()) {
    const auto first = std::ssize(cells);
    for (const SourceRow& row : kernel.rows) {
      if (row.at_most[precision] > 0) cells.push_back(cells_of(row, figures, precision));
    }
    std::stable_sort(cells.begin() + first, cells.end(),
                     [&](const SourceCells& left, const SourceCells& right) {
                       return std::pair(left.row->flop[precision], left.row->at_most[precision]) >
                              std::pair(right.row->flop[precision], right.row->at_most[precision]);
                     });
  }
  return cells;
}

SourceTables source_tables(const SourceView& view, std::size_t top, std::string_view how_to_see_all) {
  SourceTables result;
  std::size_t room = top == 0 ? SIZE_MAX : top;
  std::size_t left_out = 0;
  bool has_untold = false;
  for (const SourceKernel& kernel : view.kernels) {
    std::vector<SourceCells> cells = source_cells(kernel);
    // No kernel takes more than half of the rows that are left, unless it is the last.
    const std::size_t allowed = &kernel == &view.kernels.back() ? room : room - (room / 2);
    left_out += cells.size() - std::min(cells.size(), allowed);
    cells.resize(std::min(cells.size(), allowed));
    room -= cells.size();
    has_untold |= std::ranges::any_of(cells, [](const SourceCells& each) {
      return !each.at_most.empty() || each.row->reason == NoLine::not_told_apart;
    });
    if (!cells.empty()) result.tables.push_back({&kernel, std::move(cells)});
  }
  if (left_out > 0)
    result.remarks.push_back(
        fmt::format("Not listed: {}. {}.", counted(left_out, "row", "rows"), how_to_see_all));
  if (has_untold) {
    result.remarks.emplace_back(
        "FLOPs are not told apart where the counts fit several lines, or code that has none. "
        "A line then has at least (>) what it shows.");
  }
  result.remarks.emplace_back(
      view.kernels.empty() ? "No kernel executed FLOPs, so no source line has any."
                           : "A line's share is of its kernel's FLOPs of that type. Its time is not known.");
  return result;
}

}  // namespace flopstat
