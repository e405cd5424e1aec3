#include "reporters/text/sweeps.hpp"

#include <fmt/format.h>

#include "analysis/kernel_names.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

std::string table_of(const Sweep& sweep, const TextOptions& options) {
  const std::size_t shown = std::min(sweep.ranking.size(), options.top == 0 ? SIZE_MAX : options.top);
  const Sweep::Entry& best = sweep.ranking.front();
  Table table({{"a launch"},
               {"slower"},
               {fmt::format("{}/s", unit(sweep.precision))},
               {"calls"},
               {"variant", Table::Align::left}});
  std::vector<std::string> variants;
  for (const Sweep::Entry& entry : std::span(sweep.ranking).first(shown)) {
    table.add_row({duration(entry.seconds_each()),
                   &entry == &best ? "-" : fmt::format("{:.2f}x", entry.seconds_each() / best.seconds_each()),
                   scaled(entry.flop / entry.seconds), std::to_string(entry.launches)});
    variants.push_back(printable(entry.variant));
  }
  table.set_last_column(shortened_names(variants, table.last_column_room(options.width)));
  const std::string heading = fmt::format(
      "{} variants of {}, at {} {} a launch:", sweep.ranking.size(), name_list({&sweep.name, 1}),
      scaled(best.flop / static_cast<double>(best.launches), fmt::format("{}s", unit(sweep.precision))),
      label(sweep.precision));
  const std::size_t rest = sweep.ranking.size() - shown;
  return wrapped(heading, options.width) + table.text() +
         (rest == 0 ? "" : fmt::format("and {} more\n", rest));
}

}  // namespace

std::string sweep_tables(const Report& report, const TextOptions& options) {
  // Beside a steady state they are only its autotuning.
  if (report.steady && !options.details) return "";
  const std::size_t shown = std::min(report.sweeps.size(), options.details ? SIZE_MAX : 3);
  std::string text;
  for (const Sweep& sweep : std::span(report.sweeps).first(shown)) text += '\n' + table_of(sweep, options);
  const std::size_t rest = report.sweeps.size() - shown;
  return rest == 0 ? text
                   : text + fmt::format("\n--details has {}.\n", counted(rest, "more sweep", "more sweeps"));
}

}  // namespace flopstat
