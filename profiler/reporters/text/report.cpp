#include "reporters/text/report.hpp"

#include <fmt/format.h>

#include "analysis/range_rows.hpp"
#include "reporters/summary.hpp"
#include "reporters/text/details.hpp"
#include "reporters/text/findings.hpp"
#include "reporters/text/kernels.hpp"
#include "reporters/text/ranges.hpp"
#include "reporters/text/ranks.hpp"
#include "reporters/text/source.hpp"
#include "reporters/text/sweeps.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

std::string title(const Report& report, std::size_t width) {
  std::string facts;
  for (const std::string& fact : run_facts(report)) facts += "   " + printable(fact);
  constexpr std::size_t least_room = 20;
  const bool own_line = facts.size() + least_room > width;
  const std::size_t room = std::max(own_line ? width : width - facts.size(), least_room);
  std::string command = shell_words(report.command);
  if (command.size() > room) command = fmt::format("{:.{}}..", command, room - 2);
  const bool fits = command.size() + facts.size() <= width;
  return fits ? command + facts + '\n' : command + '\n' + wrapped(facts, width);
}

std::string paragraphs(const std::vector<std::string>& lines, std::size_t width) {
  std::string text;
  for (const std::string& line : lines) text += wrapped(line, width);
  return text;
}

std::span<const Row> first_rows(std::span<const Row> all, const TextOptions& options) {
  return options.top == 0 ? all : all.first(std::min(all.size(), options.top));
}

std::string rest_of(std::span<const Row> all, std::size_t shown, const Figures& totals) {
  if (shown == all.size()) return "";
  double seconds = 0;
  for (const Row& row : all.subspan(shown)) seconds += row.figures.seconds;
  return fmt::format("and {} more, with {} of the time\n", all.size() - shown,
                     percent(seconds > 0 ? 100 * seconds / totals.seconds : 0));
}

std::string ranges(const Report& report, const TextOptions& options) {
  if (std::ranges::all_of(report.range_rows, &std::string::empty, &Row::range)) return "";
  const std::vector<RangeRow> tree = as_tree(report.range_rows);
  const std::size_t shown = options.top == 0 ? tree.size() : std::min(tree.size(), options.top);
  return '\n' + range_table(report, std::span(tree).first(shown), options.width) +
         (shown == tree.size() ? "" : fmt::format("and {} more\n", tree.size() - shown));
}

std::string modules(const Report& report, std::size_t width) {
  if (report.grouping != Grouping::kernel || report.module_rows.empty()) return "";
  const std::span shown = first_rows(report.module_rows, {.top = 5});
  return '\n' + figures_table(report, shown, Grouping::module, width) +
         rest_of(report.module_rows, shown.size(), report.totals);
}

bool is_starred(const Row& row) {
  const std::vector<Precision> used = row.figures.precisions();
  return !used.empty() && row.figures.against_ceiling[used.front()];
}

std::string next_commands(const Report& report, const TextOptions& options, bool rows_hidden) {
  const std::string folder = report.folder.starts_with('-') ? "./" + report.folder : report.folder;
  std::vector<std::string> words = {"flopstat", "report", folder};
  words.insert(words.end(), options.to_repeat.begin(), options.to_repeat.end());
  const std::string command = shell_words(words);
  std::string page = fmt::format("Roofline: {} --format html > report.html\n", command);
  if (report.has_lines && report.grouping == Grouping::kernel)
    page += fmt::format("Whose work: {} --by {}\n", command,
                        report.module_rows.empty() ? "line" : "module (or op, or line)");
  if (options.details) return fmt::format("For scripts: {} --format json\n{}", command, page);
  return fmt::format("Every count: {} --details{}\n{}", command, rows_hidden ? " --top 0" : "", page);
}

}  // namespace

std::string report_as_text(const Report& report, const TextOptions& options) {
  const std::size_t width = options.width;
  std::string text = title(report, width) + '\n' + paragraphs(headline(report), width) +
                     paragraphs(rank_lines(report), width) + paragraphs(warnings(report), width);
  if (report.rows.empty()) return text;

  const Length length = options.details ? Length::full : Length::brief;
  text += sweep_tables(report, options);
  if (const std::string findings = findings_table(report, width, options.details); !findings.empty())
    text += '\n' + findings;
  text += ranges(report, options) + modules(report, width);
  text += source_table(report, options);
  const std::span<const Row> shown = first_rows(report.rows, options);
  text += '\n' + figures_table(report, shown, report.grouping, width) +
          rest_of(report.rows, shown.size(), report.totals);
  if (options.details) text += kernel_details(report, shown, width);
  text += '\n';
  if (const std::vector<std::string> run = whole_run(report, length); !run.empty())
    text += paragraphs(run, width) + '\n';
  if (std::ranges::any_of(shown, is_starred))
    text += wrapped("* Of the hardware ceiling at the highest clock; that peak was not measured.", width);
  return text + paragraphs(remarks(report, length), width) +
         next_commands(report, options, shown.size() < report.rows.size());
}

}  // namespace flopstat
