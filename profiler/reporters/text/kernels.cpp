#include "reporters/text/kernels.hpp"

#include <fmt/format.h>

#include "analysis/kernel_names.hpp"
#include "analysis/run_figures.hpp"
#include "reporters/cells.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

using enum Table::Align;
using Texts = std::vector<std::string>;

constexpr const char* unknown = "n/a";

std::string best_cell(const Figures& figures, Grouping grouping, const Cell& mean) {
  const std::vector<Precision> used = rated_precisions(figures, grouping);
  if (used.empty() || !mean.value) return mean.text;
  return std::string(rate_mark(figures, used.front())) + scaled(figures.best_rate[used.front()]);
}

std::string bound_cell(const Figures& figures) {
  const std::optional<Verdict> verdict = figures.verdict();
  if (!verdict) return unknown;
  const bool at_a_roof = verdict->bound == Bound::compute || verdict->bound == Bound::memory;
  return std::string(name(verdict->bound)) + (at_a_roof ? " " + percent(verdict->percent_of_roof) : "");
}

std::size_t widest(const Texts& texts) {
  std::size_t width = 0;
  for (const std::string& text : texts) width = std::max(width, text.size());
  return width;
}

Texts shortened(std::span<const Row> rows, std::string Row::* text, std::size_t width) {
  Texts texts;
  for (const Row& row : rows) texts.push_back(printable(row.*text));
  return shortened_names(texts, width);
}

// "range: name<<<size>>>"
Texts labels_for(Grouping grouping, std::span<const Row> rows, std::size_t width) {
  Texts ranges(rows.size());
  Texts sizes(rows.size());
  if (grouping == Grouping::size) std::ranges::transform(rows, sizes.begin(), size_of);
  if (grouping == Grouping::range) {
    const std::size_t for_names = std::min(widest(shortened(rows, &Row::name, width)) + 2, width * 3 / 5);
    ranges = shortened(rows, &Row::range, width - for_names);
    for (std::string& range : ranges) range += range.empty() ? "" : ": ";
  }
  Texts labels = shortened(rows, &Row::name, width - std::min(width, widest(ranges) + widest(sizes)));
  for (std::size_t index = 0; index < rows.size(); ++index)
    labels[index] = ranges[index] + labels[index] + sizes[index];
  return labels;
}

std::string figures_table(std::span<const Row> rows, Grouping grouping, const std::string& heading,
                          double all_seconds, std::size_t width) {
  Table table({{"share"},
               {"time"},
               {"calls"},
               {"type", left},
               {"FLOP/s"},
               {"best"},
               {"peak "},
               {"bound", left},
               {heading, left}});
  for (const Row& row : rows) {
    const Figures& figures = row.figures;
    const auto [type, mean, of_peak] = rate_cells(figures, grouping);
    constexpr std::uint64_t most_calls_in_full = 999'999;
    table.add_row({figures.timed() ? percent(100 * figures.seconds / all_seconds) : unknown,
                   figures.timed() ? duration(figures.seconds) : unknown,
                   figures.launches > most_calls_in_full ? scaled(static_cast<double>(figures.launches))
                                                         : std::to_string(figures.launches),
                   type.text == unknown ? "-" : type.text, mean.text, best_cell(figures, grouping, mean),
                   of_peak.text + (of_peak.text.ends_with('*') ? "" : " "), bound_cell(figures)});
  }
  // Names matter more than these columns, whose figures are in the details too.
  constexpr std::size_t readable_name = 26;
  const std::size_t wanted =
      widest(labels_for(grouping, rows, grouping == Grouping::kernel ? readable_name : 2 * readable_name));
  for (const char* spare : {"best", "time"}) {
    if (table.last_column_room(width) < wanted) table.remove_column(spare);
  }
  table.set_last_column(labels_for(grouping, rows, table.last_column_room(width)));
  return table.text();
}

}  // namespace

std::string share_of_roof(const Verdict& verdict) {
  constexpr EnumArray<Limit, std::string_view> roofs{{"compute", "DRAM", "L2"}};
  return fmt::format("{} of the {} roof", percent(verdict.percent_of_roof), roofs[verdict.roof]);
}

std::string kernel_table(const Report& report, std::span<const Row> rows, std::size_t width) {
  std::string heading = report.grouping == Grouping::rank ? "rank" : "kernel";
  if (report.grouping == Grouping::range) heading = "range: kernel";
  return figures_table(rows, report.grouping, heading, report.totals.seconds, width);
}

std::string range_table(const Report& report, std::span<const Row> rows, std::size_t width) {
  return figures_table(rows, sums, "range", report.totals.seconds, width);
}

std::string time_to_win_table(const Report& report, std::size_t width) {
  constexpr std::size_t most_rows = 3;
  constexpr double least_share = 0.01;
  std::vector<Row> rows = report.kernels();
  sort_by_time_to_win(rows);
  Table table({{"to win"}, {"bound", left}, {"now at", left}, {"kernel", left}});
  std::size_t shown = 0;
  for (; shown < std::min(rows.size(), most_rows); ++shown) {
    const std::optional<Verdict> verdict = rows[shown].figures.verdict();
    if (!verdict || verdict->seconds_to_win < least_share * report.totals.seconds) break;
    table.add_row(
        {duration(verdict->seconds_to_win), std::string(name(verdict->bound)), share_of_roof(*verdict)});
  }
  if (shown == 0) return "";
  table.set_last_column(
      labels_for(report.grouping, std::span(rows).first(shown), table.last_column_room(width)));
  return table.text();
}

}  // namespace flopstat
