#include "reporters/text/source.hpp"

#include <fmt/format.h>

#include "analysis/kernel_names.hpp"
#include "reporters/plain_text.hpp"
#include "reporters/source_cells.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

std::string fitted(const std::string& name, std::size_t width) {
  const std::string text = printable(name);
  return shortened_names({&text, 1}, width).front();
}

// "mm.py:14  acc = tl.dot(x, y, acc)"
std::string place_and_text(const SourceView& view, const SourceRow& row, std::size_t width) {
  constexpr std::size_t least_text = 8;
  std::string place = fitted(row.label(), width);
  const std::string text = plain_text(view.text_of(row).value_or(""));
  if (text.empty() || place.size() + 2 + least_text > width) return place;
  const std::size_t room = width - place.size() - 2;
  return text.size() <= room ? place + "  " + text : fmt::format("{}  {:.{}}..", place, text, room - 2);
}

}  // namespace

std::string source_table(const Report& report, const TextOptions& options) {
  if (report.grouping != Grouping::source) return "";
  using enum Table::Align;
  const auto [tables, remarks] = source_tables(report.source, options.top);
  Table table({{"share"}, {"type", left}, {"FLOPs"}, {"at most"}, {"kernel and line", left}});
  bool has_bounds = false;
  for (const SourceTable& each : tables) {
    table.add_row({});
    for (const SourceCells& cells : each.shown) {
      table.add_row({cells.share, cells.type, cells.flops, cells.at_most});
      has_bounds |= !cells.at_most.empty();
    }
  }
  if (!has_bounds) table.remove_column("at most");

  constexpr std::size_t narrowest = 20;
  const std::size_t room = std::max(table.last_column_room(options.width), narrowest);
  std::vector<std::string> labels;
  for (const SourceTable& each : tables) {
    labels.push_back(fitted(each.kernel->name, room));
    for (const SourceCells& cells : each.shown)
      labels.push_back("  " + place_and_text(report.source, *cells.row, room - 2));
  }
  table.set_last_column(labels);
  std::string text = tables.empty() ? "\n" : '\n' + table.text();
  for (const std::string& remark : remarks) text += wrapped(remark, options.width);
  return text;
}

}  // namespace flopstat
