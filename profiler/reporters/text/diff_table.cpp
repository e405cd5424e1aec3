#include "reporters/text/diff_table.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "analysis/kernel_names.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

constexpr const char* unknown = "n/a";

std::string time_text(std::optional<double> seconds) { return seconds ? duration(*seconds) : unknown; }

// Of the main precision. Where that one stayed and another moved, it is the other's.
std::string operations_text(const WorkChange& work) {
  for (const Precision precision : work.precisions) {
    if (work.operations[precision].beyond_noise()) return count_text(work.operations[precision]);
  }
  if (!work.precisions.empty()) return count_text(work.operations[work.precisions.front()]);
  return std::ranges::all_of(work.operations.values, &Change::known) ? "=" : unknown;
}

std::vector<std::string> cells_of(const RowChange& row, bool failed) {
  const WorkChange& work = row.work;
  const std::string mark = failed ? "!" : " ";
  if (row.presence == Presence::added) return {"-", time_text(work.seconds.after), "new" + mark};
  if (row.presence == Presence::missing) return {time_text(work.seconds.before), "-", "missing "};
  const std::optional<double> change = work.seconds.percent();
  return {time_text(work.seconds.before),
          time_text(work.seconds.after),
          (change ? signed_percent(*change) : unknown) + mark,
          noise_text(work.seconds),
          count_text(work.launches),
          operations_text(work),
          count_text(work.dram_bytes)};
}

// "range: name<<<size>>>"
std::vector<std::string> labels_of(const Comparison& comparison, std::span<const std::size_t> shown,
                                   std::size_t width) {
  std::vector<std::string> ranges;
  std::vector<std::string> names;
  std::vector<std::string> sizes(shown.size());
  for (const std::size_t index : shown) {
    const RowChange& row = comparison.rows[index];
    if (comparison.after.grouping == Grouping::size)
      sizes[names.size()] = row.geometry ? label(*row.geometry) : "(other sizes)";
    ranges.push_back(printable(row.range));
    names.push_back(printable(row.name));
  }
  ranges = shortened_names(ranges, width / 2);
  std::size_t widest = 0;
  for (std::size_t index = 0; index < shown.size(); ++index) {
    if (!ranges[index].empty()) ranges[index] += ": ";
    widest = std::max(widest, ranges[index].size() + sizes[index].size());
  }
  names = shortened_names(names, width - std::min(width, widest));
  for (std::size_t index = 0; index < shown.size(); ++index)
    names[index] = ranges[index] + names[index] + sizes[index];
  return names;
}

}  // namespace

std::string signed_percent(double value) {
  if (std::abs(value) < 0.05) return "0.0%";
  return fmt::format("{:+.{}f}%", value, std::abs(value) < 99.95 ? 1 : 0);
}

std::string noise_text(const Change& change) {
  const std::optional<double> noise = change.noise_percent();
  return noise ? percent(*noise) : unknown;
}

std::string count_text(const Change& change) {
  if (!change.known()) return unknown;
  if (!change.beyond_noise()) return "=";
  const std::optional<double> relative = change.percent();
  if (!relative) return "from 0";
  if (std::abs(*relative) < 0.05) return *relative > 0 ? "+<0.1%" : "-<0.1%";
  return signed_percent(*relative);
}

std::string diff_table(const Comparison& comparison, const Gate& gate, const TextOptions& options) {
  const auto failed = [&](std::size_t index) {
    return gate.row_is(index, Standing::regressed) ||
           (gate.replacement == Standing::regressed && comparison.rows[index].presence == Presence::added);
  };
  std::vector<std::size_t> shown(comparison.rows.size());
  std::iota(shown.begin(), shown.end(), 0);
  const auto failures =
      static_cast<std::size_t>(std::ranges::stable_partition(shown, failed).begin() - shown.begin());
  if (options.top != 0) shown.resize(std::min(shown.size(), std::max(options.top, failures)));

  Table table({{"old"},
               {"new"},
               {"change "},
               {"noise"},
               {"calls"},
               {"FLOPs"},
               {"DRAM"},
               {"kernel", Table::Align::left}});
  for (const std::size_t index : shown) table.add_row(cells_of(comparison.rows[index], failed(index)));
  // Sizes and ranges need room, and most changes leave the launches alone.
  if (std::ranges::none_of(comparison.rows, [](const RowChange& row) {
        return row.presence == Presence::both && row.work.launches.beyond_noise();
      }))
    table.remove_column("calls");
  table.set_last_column(labels_of(comparison, shown, table.last_column_room(options.width)));
  const std::size_t hidden = comparison.rows.size() - shown.size();
  return table.text() + (hidden > 0 ? fmt::format("and {} more; --top 0 shows all\n", hidden) : "");
}

}  // namespace flopstat
