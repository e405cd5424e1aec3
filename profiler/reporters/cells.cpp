#include "reporters/cells.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/kernel_names.hpp"
#include "analysis/range_rows.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

constexpr auto columns = std::to_array<Column>({
    {"share", "Of the time in all kernels"},
    {"time", "On the GPU, over all launches"},
    {"bound", "What limits it", false},
    {"of roof", "Of the nearest roof: compute, adjusted for its instructions, or bandwidth"},
    {"to win", "The time that reaching that roof would save"},
    {"type", "The precision that would take longest at its peak; TC is tensor cores, and + a mix", false},
    {"FLOP/s",
     "In that precision: < is at most, > at least, ^ from library calls' sizes, and ~ from --flops"},
    {"of peak", "The time at the peak rates, as a share of the time taken; * is of a hardware ceiling"},
    {"DRAM", "Bytes read and written a second"},
    {"calls", "Launches"},
});

template <class Format>
Cell cell(std::optional<double> value, const Format& format) {
  return value && std::isfinite(*value) ? Cell{format(*value), value} : Cell{};
}

// The bound, percent of its roof and time to win.
std::array<Cell, 3> verdict_cells(const Figures& figures) {
  const std::optional<Verdict> verdict = figures.verdict();
  if (!verdict) return {};
  const bool by_cache = verdict->bound == Bound::memory && verdict->roof == Limit::l2;
  return {Cell{fmt::format("{}{}", name(verdict->bound), by_cache ? " (L2)" : "")},
          cell(verdict->percent_of_roof, percent), cell(verdict->seconds_to_win, duration)};
}

std::string suffix(const Row& row, Grouping grouping) {
  return grouping == Grouping::size ? size_of(row) : "";
}

// The innermost of nested ranges is last.
std::string last_part(const std::string& range, std::size_t width) {
  if (range.size() <= width) return range;
  std::size_t start = range.size() - width + 2;
  const auto within_a_character = [](char c) { return (static_cast<unsigned char>(c) & 0xc0U) == 0x80; };
  while (start > 0 && within_a_character(range[start])) --start;
  return ".." + range.substr(start);
}

std::string in_range(const std::string& range, const std::string& name) {
  return range.empty() ? name : fmt::format("{}: {}", range, name);
}

}  // namespace

std::array<Cell, 3> rate_cells(const Figures& figures, Grouping grouping) {
  const bool whole = figures.flop_basis() != Basis::uncounted;
  const std::vector<Precision> used = rated_precisions(figures, grouping);
  if (used.empty() && whole) {
    const std::string_view mark = figures.given_seconds > 0 ? "~" : rate_mark(figures, Precision::fp32);
    return {{{"-"}, {fmt::format("{}0", mark), 0}, {"0%", 0}}};
  }
  if (used.empty()) return {};
  const Precision main = used.front();
  const bool mixed =
      used.size() > 1 && figures.seconds_at_peak[used[1]] >= 0.05 * figures.seconds_at_peak[main];
  const Cell type{label(main, true) + (mixed ? "+" : "")};
  if (!figures.timed()) return {type};
  const Cell rate = cell(figures.done()[main] / figures.seconds, [&](double value) {
    return fmt::format("{}{}", rate_mark(figures, main), scaled(value));
  });
  const double at_least = 100 * figures.seconds_at_peak[main] / figures.seconds;
  const Cell of_peak = cell(figures.percent_of_peak().value_or(at_least), [&](double value) {
    return fmt::format("{}{}{}", whole ? "" : ">", percent(value), figures.against_ceiling[main] ? "*" : "");
  });
  return {type, rate, figures.peak_unknown || of_peak.text.starts_with("><") ? Cell{} : of_peak};
}

std::string size_of(const Row& row) {
  if (row.call) return " " + printable(label(*row.call));
  return row.geometry ? label(*row.geometry) : "(other sizes)";
}

std::span<const Column> figure_columns() { return columns; }

std::vector<Cell> figure_cells(const Report& report, const Figures& figures, Grouping grouping) {
  const double seconds = figures.timed() ? figures.seconds : unread;
  const auto [type, rate, of_peak] = rate_cells(figures, grouping);
  const auto [bound, of_roof, to_win] = verdict_cells(figures);
  const auto bandwidth = [&](double value) {
    return (figures.measured(Group::memory) ? "" : ">") + scaled(value, "B/s");
  };
  return {cell(100 * seconds / report.totals.seconds, percent),
          cell(seconds, duration),
          bound,
          of_roof,
          to_win,
          type,
          rate,
          of_peak,
          cell(dram_bytes(figures, grouping).value_or(unread) / seconds, bandwidth),
          cell(static_cast<double>(figures.launches), grouped)};
}

std::vector<Precision> rated_precisions(const Figures& figures, Grouping grouping) {
  if (sums_kernels(grouping)) return figures.precisions();
  // Tensor FLOPs are nearly all that a kernel with any does, so they can stand alone. The others cannot.
  return figures.known(Group::tensor) ? figures.known_precisions() : std::vector<Precision>();
}

std::string_view sign(CountBound bound) {
  return std::array{"", ">", "<"}.at(static_cast<std::size_t>(bound));
}

std::string_view in_words(CountBound bound) {
  return std::array{"", "at least", "at most"}.at(static_cast<std::size_t>(bound));
}

std::string_view rate_mark(const Figures& figures, Precision precision) {
  if (figures.given[precision] > 0) return "~";
  if (bound_on(figures, precision) == CountBound::upper) return "<";
  if (!figures.known(group_of(precision))) return ">";
  return figures.launches_from_calls > 0 ? "^" : "";
}

std::optional<double> dram_bytes(const Figures& figures, Grouping grouping) {
  const double bytes = figures.counts[Counter::dram_read] + figures.counts[Counter::dram_write];
  const bool known = figures.measured(Group::memory) || (sums_kernels(grouping) && bytes > 0);
  return known && std::isfinite(bytes) ? std::optional(bytes) : std::nullopt;
}

std::string_view row_noun(Grouping grouping, bool plural) {
  if (grouping == Grouping::rank) return plural ? "ranks" : "rank";
  if (grouping == Grouping::op) return plural ? "ops" : "op";
  if (grouping == Grouping::module) return plural ? "modules" : "module";
  if (grouping == Grouping::line) return plural ? "lines" : "line";
  return plural ? "kernels" : "kernel";
}

std::string full_name(const Row& row, Grouping grouping) {
  return in_range(grouping == Grouping::range ? row.range : "", row.name) + suffix(row, grouping);
}

std::vector<std::string> short_names(std::span<const Row> rows, Grouping grouping, std::size_t width) {
  std::vector<std::string> names;
  for (const Row& row : rows) names.push_back(printable(row.name));
  const bool are_paths = grouping == sums || grouping == Grouping::module;
  if (!are_paths) names = shortened_names(names, width);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    if (are_paths) names[index] = last_part(names[index], width);
    if (grouping == Grouping::range)
      names[index] = in_range(last_part(row.range, width * 2 / 3), names[index]);
    names[index] += suffix(row, grouping);
  }
  return names;
}

std::vector<Row> inclusive_range_rows(const Report& report) {
  const std::vector<RangeRow> tree = as_tree(report.range_rows);
  return {tree.begin(), tree.end()};
}

std::string rows_and_share(const Report& report, std::size_t rows, double seconds) {
  const std::string count = counted(rows, row_noun(report.grouping), row_noun(report.grouping, true));
  const double share = 100 * seconds / report.totals.seconds;
  return share > 0 ? fmt::format("{} ({} of the time)", count, percent(share)) : count;
}

std::string rows_left_out(const Report& report, std::size_t shown) {
  double seconds = 0;
  for (const Row& row : std::span(report.rows).subspan(shown)) seconds += row.figures.seconds;
  return fmt::format("Not listed: {}.", rows_and_share(report, report.rows.size() - shown, seconds));
}

}  // namespace flopstat
