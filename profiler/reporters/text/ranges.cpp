#include "reporters/text/ranges.hpp"

#include "analysis/kernel_names.hpp"
#include "analysis/range_rows.hpp"
#include "reporters/cells.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

// Its own name, indented under its parent's.
std::string label_of(const RangeRow& row, std::size_t width) {
  std::size_t indent = 0;
  for (std::string_view outer = parent_of(row.range); !outer.empty() && indent < width / 3;
       outer = parent_of(outer))
    indent += 2;
  const std::size_t outer = parent_of(row.range).size();
  const std::string name = printable(row.name.substr(outer == 0 ? 0 : outer + 3));
  return std::string(indent, ' ') + shortened_names({&name, 1}, width - indent).front();
}

}  // namespace

std::string range_table(const Report& report, std::span<const RangeRow> rows, std::size_t width) {
  using enum Table::Align;
  Table table(
      {{"share"}, {"time"}, {"wall"}, {"idle"}, {"entries"}, {"type", left}, {"FLOP/s"}, {"range", left}});
  const auto time = [](std::optional<double> seconds) { return seconds ? duration(*seconds) : Cell{}.text; };
  for (const RangeRow& row : rows) {
    const Figures& figures = row.figures;
    const bool known = !figures.untimed && report.totals.seconds > 0;
    const auto [type, rate, of_peak] = rate_cells(figures, sums);
    table.add_row({known ? percent(100 * figures.seconds / report.totals.seconds) : Cell{}.text,
                   known ? duration(figures.seconds) : Cell{}.text, time(row.wall_seconds),
                   time(row.idle_seconds), row.entries ? std::to_string(*row.entries) : Cell{}.text,
                   type.text == Cell{}.text ? "-" : type.text, rate.text});
  }
  if (std::ranges::none_of(rows, [](const RangeRow& row) { return row.entries.has_value(); })) {
    for (const char* unknown : {"wall", "idle", "entries"}) table.remove_column(unknown);
  }
  std::vector<std::string> labels;
  for (const RangeRow& row : rows) labels.push_back(label_of(row, table.last_column_room(width)));
  table.set_last_column(labels);
  return table.text();
}

}  // namespace flopstat
