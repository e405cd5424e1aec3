#include "reporters/cells.hpp"
#include "reporters/page/roofline.hpp"
#include "reporters/page/sections.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

std::string_view kind(const Column& column) { return column.numeric ? "number" : "word"; }

// Ranks that wait for the slowest all have the same time, so their table gets one more column.
constexpr Column work_column{"working", "Kernel time, without communication"};
constexpr std::ptrdiff_t work_place = 2;

bool shows_work(const Report& report, Grouping grouping) {
  return grouping == Grouping::rank && report.totals.communication_seconds > 0;
}

std::vector<Column> columns_for(const Report& report, Grouping grouping) {
  std::vector<Column> columns(figure_columns().begin(), figure_columns().end());
  if (shows_work(report, grouping)) columns.insert(columns.begin() + work_place, work_column);
  return columns;
}

std::vector<Cell> cells_for(const Report& report, const Figures& figures, Grouping grouping) {
  std::vector<Cell> cells = figure_cells(report, figures, grouping);
  const double seconds = work_seconds(figures);
  if (shows_work(report, grouping))
    cells.insert(cells.begin() + work_place, figures.timed() ? Cell{duration(seconds), seconds} : Cell{});
  return cells;
}

Markup head(std::string_view first, std::span<const Column> columns) {
  Markup cells = markup(R"(<th scope="col" class="word">{}</th>)", first);
  for (const Column& column : columns) {
    cells += markup(R"(<th scope="col" class="{}" title="{}">{}</th>)", kind(column), column.meaning,
                    column.heading);
  }
  return cells;
}

Markup sort_key(std::optional<double> value) {
  return value ? markup(R"( data-value="{}")", fmt::format("{:.12g}", *value)) : Markup{};
}

Markup gauge(std::optional<double> percent) {
  return markup(R"(<svg class="gauge" aria-hidden="true"><rect width="{}%" height="100%"/></svg>)",
                percent.value_or(0));
}

Markup table_row(const Report& report, const Row& row, Grouping grouping, const std::string& id,
                 const std::string& shown_name) {
  const std::vector<Precision> used = rated_precisions(row.figures, grouping);
  std::string precisions;
  for (const Precision precision : used) precisions += fmt::format("{} ", name(precision));
  Markup cells =
      markup(R"(<th scope="row" title="{}"{}><svg viewBox="-7 -7 14 14" aria-hidden="true">{}</svg>{}</th>)",
             full_name(row, grouping), sort_key(row.rank),
             used.empty() ? Markup{} : precision_marker(used.front(), 5), shown_name);
  const std::vector<Column> columns = columns_for(report, grouping);
  std::size_t index = 0;
  for (const Cell& cell : cells_for(report, row.figures, grouping)) {
    const Column& column = columns[index++];
    cells +=
        markup(R"(<td class="{}{}"{}>{}{}</td>)", kind(column), cell.text == Cell{}.text ? " unknown" : "",
               sort_key(cell.value), cell.text, column.heading == "of roof" ? gauge(cell.value) : Markup{});
  }
  return markup("<tr id=\"{}\" data-precisions=\"{}\">{}</tr>\n", id, precisions, cells);
}

}  // namespace

Markup sortable_table(const Report& report, std::span<const Row> rows, Grouping grouping,
                      std::string_view heading, std::string_view prefix) {
  constexpr std::size_t name_width = 42;
  const std::vector<std::string> names = short_names(rows, grouping, name_width);
  Markup body;
  for (std::size_t index = 0; index < rows.size(); ++index)
    body += table_row(report, rows[index], grouping, fmt::format("{}-{}", prefix, index), names[index]);
  return markup("<div class=\"table\"><table><thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody></table></div>\n",
                head(heading, columns_for(report, grouping)), body);
}

}  // namespace flopstat
