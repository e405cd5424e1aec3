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
  if (grouping == Grouping::module) return short_names(rows, grouping, width);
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

std::string bandwidth_cell(const Figures& figures, Grouping grouping) {
  const std::optional<double> bytes = dram_bytes(figures, grouping);
  if (!bytes || !figures.timed()) return unknown;
  return (figures.measured(Group::memory) ? "" : ">") + scaled(*bytes / figures.seconds, "B/s");
}

}  // namespace

std::string figures_table(const Report& report, std::span<const Row> rows, Grouping grouping,
                          std::size_t width) {
  const std::string heading(grouping == Grouping::range ? "range: kernel" : row_noun(grouping));
  const double all_seconds = report.totals.seconds;
  Table table({{"share"},
               {"time"},
               {"calls"},
               {"type", left},
               {"FLOP/s"},
               {"best"},
               {"peak "},
               {"DRAM"},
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
                   of_peak.text + (of_peak.text.ends_with('*') ? "" : " "), bandwidth_cell(figures, grouping),
                   bound_cell(figures)});
  }
  table.remove_column(memory_verdict(report) ? "peak " : "DRAM");
  // Names matter more than these columns, whose figures are in the details too.
  constexpr std::size_t readable_name = 34;
  const std::size_t wanted = widest(
      labels_for(grouping, rows, grouping == Grouping::kernel ? readable_name : 3 * readable_name / 2));
  for (const char* spare : {"best", "time"}) {
    if (table.last_column_room(width) < wanted) table.remove_column(spare);
  }
  table.set_last_column(labels_for(grouping, rows, table.last_column_room(width)));
  return table.text();
}

std::string share_of_roof(const Verdict& verdict) {
  constexpr EnumArray<Limit, std::string_view> roofs{{"compute", "DRAM", "L2"}};
  return fmt::format("{} of the {} roof", percent(verdict.percent_of_roof), roofs[verdict.roof]);
}

}  // namespace flopstat
