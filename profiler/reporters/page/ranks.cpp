#include <cmath>

#include "reporters/cells.hpp"
#include "reporters/page/lanes.hpp"
#include "reporters/page/sections.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

constexpr std::size_t most_columns = 200;
constexpr std::size_t listed_at_each_end = 32;

using Ranks = std::span<const Row* const>;
using Measure = std::function<double(const Figures&)>;

// Where a column has several ranks, it shows their range, so that one straggler still stands out.
void add_lane(LaneChart& chart, std::span<const Ranks> columns, Lane lane, const Measure& measure) {
  for (std::size_t column = 0; column < columns.size(); ++column) {
    Stats values;
    const Row* highest = nullptr;
    for (const Row* rank : columns[column]) {
      const double value = measure(rank->figures);
      if (!std::isfinite(value)) continue;
      if (highest == nullptr || value > values.max) highest = rank;
      values.add(value);
    }
    lane.values.push_back(values.max);
    lane.lower.push_back(values.min);
    std::string text = highest == nullptr ? "n/a" : lane.format(values.max);
    if (values.max > values.min)
      text = fmt::format("{} to {} ({})", lane.format(values.min), text, highest->name);
    chart.columns[column] += fmt::format("; {}: {}", lane.title, text);
  }
  chart.lanes.push_back(std::move(lane));
}

Markup ranks_chart(const Report& report, Ranks ranks, std::size_t per_column) {
  LaneChart chart{.description = "The kernel time and work of each rank", .gap = per_column == 1 ? 0.2 : 0};
  std::vector<Ranks> columns;
  const auto tick_step =
      static_cast<std::size_t>(round_step(std::max(static_cast<double>(ranks.size()) / 16, 1.0)));
  for (std::size_t first = 0; first < ranks.size(); first += per_column) {
    const Ranks column =
        columns.emplace_back(ranks.subspan(first, std::min(per_column, ranks.size() - first)));
    chart.columns.push_back(column.size() == 1
                                ? column.front()->name
                                : fmt::format("{} to {}", column.front()->name, column.back()->name));
  }
  for (std::size_t index = 0; index < ranks.size(); index += tick_step) {
    chart.ticks.push_back({(static_cast<double>(index) + 0.5) / static_cast<double>(per_column),
                           std::to_string(ranks[index]->rank.value_or(0))});
  }
  add_lane(chart, columns, {"Kernel time, without communication", muted, duration}, work_seconds);
  if (report.totals.communication_seconds > 0)
    add_lane(chart, columns, {"Communication time", muted, duration}, &Figures::communication_seconds);
  if (const std::vector<Precision> used = report.totals.precisions(); !used.empty()) {
    const Precision main = used.front();
    add_lane(chart, columns,
             {fmt::format("{} {}s counted", label(main), unit(main)), paint_of(main),
              [](double count) { return scaled(count); }},
             [&](const Figures& figures) {
               return figures.known_seconds(main) > 0 ? figures.done()[main] : unread;
             });
  }
  return draw_lanes(chart);
}

Markup ranks_table(const Report& report, std::vector<const Row*> ranks) {
  std::ranges::stable_sort(ranks, std::greater{},
                           [](const Row* rank) { return work_seconds(rank->figures); });
  Markup note;
  if (ranks.size() > 2 * listed_at_each_end) {
    ranks.erase(ranks.begin() + listed_at_each_end, ranks.end() - listed_at_each_end);
    note = markup(R"(<p class="note">The {0} slowest ranks and the {0} fastest. )"
                  "<code>--by rank --format csv</code> gives all.</p>",
                  listed_at_each_end);
  }
  std::vector<Row> rows;
  rows.reserve(ranks.size());
  for (const Row* rank : ranks) rows.push_back(*rank);
  return markup("{}{}", sortable_table(report, rows, sums, "rank", "rank"), note);
}

}  // namespace

Markup ranks_section(const Report& report) {
  std::vector<const Row*> ranks;
  for (const Row& row : report.rank_rows) {
    if (row.rank) ranks.push_back(&row);
  }
  if (ranks.size() < 2) return {};
  const std::size_t per_column = (ranks.size() + most_columns - 1) / most_columns;
  const Markup note = per_column == 1 ? Markup{}
                                      : markup(R"(<p class="note">A column has {} ranks. It is solid up to )"
                                               "the least of them, and pale up to the greatest.</p>",
                                               per_column);
  return markup("<section id=\"ranks\"><h2>Ranks</h2>\n{}{}{}</section>\n",
                ranks_chart(report, ranks, per_column), note,
                report.grouping == Grouping::rank ? Markup{} : ranks_table(report, ranks));
}

}  // namespace flopstat
