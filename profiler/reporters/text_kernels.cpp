#include "reporters/text_kernels.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/kernel_names.hpp"
#include "reporters/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

constexpr const char* unknown = "n/a";

// A precision is worth a mention from this share of the kernel's time at peak.
constexpr double notable_share = 0.05;

std::string size_of(const Row& row) { return row.geometry ? label(*row.geometry) : "(other sizes)"; }

// The type, mean rate, best rate and percent of peak.
std::array<std::string, 4> rate_cells(const Figures& figures, bool is_total) {
  const std::vector<Precision> used = is_total ? figures.precisions() : figures.known_precisions();
  // A graph's total gives its nodes' tensor FLOPs alone, which are nearly all that such kernels do.
  const bool whole = figures.flop_basis() != Basis::uncounted;
  if (!whole && (used.empty() || !(is_total || figures.known(Group::tensor))))
    return {"-", unknown, unknown, unknown};
  const char* zero = figures.given_seconds > 0 ? "~0" : "0";
  if (used.empty()) return {"-", zero, zero, "0% "};
  const Precision main = used.front();
  const bool mixed =
      used.size() > 1 && figures.seconds_at_peak[used[1]] >= notable_share * figures.seconds_at_peak[main];
  const std::string type = label(main, true) + (mixed ? "+" : "");
  if (!figures.timed()) return {type, unknown, unknown, unknown};
  std::string bound = main == Precision::fp16 && figures.fp16_is_upper_bound ? "<" : "";
  if (bound.empty() && !figures.known(group_of(main))) bound = ">";
  if (figures.given[main] > 0) bound = "~";
  const double of_peak =
      figures.percent_of_peak().value_or(100 * figures.seconds_at_peak[main] / figures.seconds);
  const std::string peak =
      (whole ? "" : ">") + percent(of_peak) + (figures.against_ceiling[main] ? "*" : " ");
  return {type, bound + scaled(figures.done()[main] / figures.seconds),
          bound + scaled(figures.best_rate[main]),
          figures.peak_unknown || peak.starts_with("><") ? unknown : peak};
}

std::vector<std::string> labels_for(const Report& report, std::span<const Row> rows, std::size_t width) {
  const bool by_size = report.grouping == Grouping::size;
  std::vector<std::string> names;
  std::size_t widest_size = 0;
  for (const Row& row : rows) {
    names.push_back(printable(row.name));
    if (by_size) widest_size = std::max(widest_size, size_of(row).size());
  }
  std::vector<std::string> labels = shortened_names(names, width - std::min(width, widest_size));
  for (std::size_t index = 0; by_size && index < rows.size(); ++index) labels[index] += size_of(rows[index]);
  return labels;
}

std::string detail(std::string_view heading, const std::string& text) {
  return fmt::format("  {:<13}{}\n", heading, text);
}

std::string operation_details(const Figures& figures) {
  std::string text;
  for (const Precision precision : figures.known_precisions()) {
    const Group group = group_of(precision);
    const bool bound = precision == Precision::fp16 && figures.fp16_is_upper_bound;
    text += detail(label(precision),
                   fmt::format("{}{} {}s, {}", bound ? "at most " : "", grouped(figures.done()[precision]),
                               unit(precision), name(figures.basis[group])));
    for (const Counter counter : all_of<Counter>) {
      Counts one;
      one[counter] = figures.counts[counter];
      if (group != Group::vector || !(operations(one)[precision] > 0)) continue;
      text += detail(fmt::format("  {}", name(counter)), grouped(figures.counts[counter]) + " instructions");
    }
  }
  if (!figures.known(Group::vector)) text += detail("vector", "not counted");
  if (!figures.known(Group::tensor)) text += detail("tensor", "not counted");
  return text.empty() ? detail("FLOPs", "none") : text;
}

std::string other_instruction_details(const Figures& figures) {
  const auto line = [&](Counter counter, Group group, std::string_view what) {
    const double count = figures.counts[counter];
    if (!figures.measured(group) || std::isnan(count)) return std::string();
    return detail(name(counter), fmt::format("{} instructions{}", grouped(count), what));
  };
  return line(Counter::special, Group::memory, ": reciprocals, roots, exponentials, conversions") +
         line(Counter::integer, Group::vector, "");
}

std::string byte_details(const Figures& figures) {
  const auto traffic = [&](double bytes) -> std::string {
    if (!figures.known(Group::memory) || std::isnan(bytes)) return "not counted";
    return scaled(bytes, "B") + (figures.timed() ? " at " + scaled(bytes / figures.seconds, "B/s") : "");
  };
  return detail("DRAM", traffic(figures.counts[Counter::dram_read] + figures.counts[Counter::dram_write])) +
         detail("L2", traffic(figures.counts[Counter::l2_bytes]));
}

}  // namespace

std::string kernel_table(const Report& report, std::span<const Row> rows, std::size_t width) {
  using enum Table::Align;
  Table table({{"share"},
               {"time"},
               {"calls"},
               {"type", left},
               {"FLOP/s"},
               {"best"},
               {"peak "},
               {report.grouping == Grouping::rank ? "rank" : "kernel", left}});
  for (const Row& row : rows) {
    const Figures& figures = row.figures;
    const auto [type, mean, best, of_peak] = rate_cells(figures, report.grouping == Grouping::rank);
    constexpr std::uint64_t most_calls_in_full = 999'999;
    table.add_row({figures.timed() ? percent(100 * figures.seconds / report.totals.seconds) : unknown,
                   figures.timed() ? duration(figures.seconds) : unknown,
                   figures.launches > most_calls_in_full ? scaled(static_cast<double>(figures.launches))
                                                         : std::to_string(figures.launches),
                   type, mean, best, of_peak});
  }
  table.set_last_column(labels_for(report, rows, width - std::min(width, table.last_column_start())));
  return table.text();
}

std::string kernel_details(const Report& report, std::span<const Row> rows, std::size_t width) {
  std::string text;
  for (const Row& row : rows) {
    const Figures& figures = row.figures;
    text += '\n' + wrapped(row.name + (report.grouping == Grouping::size ? " " + size_of(row) : ""), width);
    const Stats& time = figures.time;
    std::string launches = grouped(static_cast<double>(figures.launches));
    if (time.count > 0) launches += fmt::format(", {} each", duration(time.mean()));
    if (time.count > 1) launches += fmt::format(" ({} to {})", duration(time.min), duration(time.max));
    text += detail("launches", launches) + operation_details(figures) + other_instruction_details(figures) +
            byte_details(figures);
  }
  return text;
}

}  // namespace flopstat
