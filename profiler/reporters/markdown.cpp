#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <sstream>

#include "analysis/kernel_names.hpp"
#include "reporters/cells.hpp"
#include "reporters/finding_words.hpp"
#include "reporters/formats.hpp"
#include "reporters/plain_text.hpp"
#include "reporters/shared_title.hpp"
#include "reporters/source_cells.hpp"
#include "reporters/summary.hpp"
#include "reporters/text/ranks.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

// A backslash would stop markup, but only a code span also stops links and @mentions.
std::string code(std::string_view raw) {
  const std::string text = plain_text(raw);
  if (text.find('`') == std::string::npos) return text.empty() ? text : '`' + text + '`';
  std::string fence = "``";
  while (text.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0} {1} {0}", fence, text);
}

std::string code_in_table(std::string_view text) {
  std::string cell;
  // Renderers differ on whether a bar after two backslashes ends the cell.
  for (const char c : code(text)) {
    if (c == '|') cell += cell.ends_with('\\') ? " \\" : "\\";
    cell += c;
  }
  return cell;
}

bool is_inert(std::string_view word) {
  if (word.starts_with('(')) word.remove_prefix(1);
  if (word.starts_with("<0.")) word.remove_prefix(1);  // no tag starts with a digit
  const auto inert = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view(",.;%()'+-/=").find(static_cast<char>(c)) != std::string_view::npos;
  };
  return std::ranges::all_of(word, inert) && word.find("www.") == std::string_view::npos;
}

// A sentence may hold names, so any word that could be markup is set as code.
std::string prose(std::string_view sentence) {
  std::istringstream words(plain_text(sentence));
  std::string text;
  for (std::string word; words >> word;) {
    const std::size_t end = word.find_last_not_of(",.:;") + 1;
    const std::string bare = word.substr(0, end);
    text += (text.empty() ? "" : " ") + (is_inert(bare) ? bare : code(bare)) + word.substr(end);
  }
  return text;
}

std::string list(std::span<const std::string> sentences) {
  std::string text;
  for (const std::string& sentence : sentences) text += fmt::format("- {}\n", prose(sentence));
  return text.empty() ? text : '\n' + text;
}

std::string escaped(std::string_view figure) {
  std::string text;
  for (const char c : figure) text += c == '*' || c == '~' ? std::string{'\\', c} : std::string{c};
  return text;
}

std::string table(const Report& report, std::span<const Row> rows, Grouping grouping,
                  std::string_view heading) {
  std::string text = fmt::format("\n| {} |", heading);
  std::string rule = "\n|:--|";
  for (const Column& column : figure_columns()) {
    text += fmt::format(" {} |", column.heading);
    rule += column.numeric ? "--:|" : ":--|";
  }
  text += rule;
  constexpr std::size_t name_width = 48;
  const std::vector<std::string> names = short_names(rows, grouping, name_width);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    text += fmt::format("\n| {} |", code_in_table(names[index]));
    for (const Cell& cell : figure_cells(report, rows[index].figures, grouping))
      text += fmt::format(" {} |", escaped(cell.text));
  }
  return text + '\n';
}

std::string source_table(const SourceView& view, std::size_t top) {
  constexpr std::size_t name_width = 48;
  constexpr std::size_t text_width = 100;
  const auto [tables, remarks] = source_tables(view, top);
  std::string text;
  for (const auto& [kernel, shown] : tables) {
    const std::string name = code_in_table(shortened_names({&kernel->name, 1}, name_width).front());
    for (const SourceCells& cells : shown) {
      text += fmt::format("| {} | {} | {} | {} | {} | {} | {} |\n", name, code_in_table(cells.row->label()),
                          escaped(cells.share), cells.type, escaped(cells.flops), cells.at_most,
                          code_in_table(view.text_of(*cells.row).value_or("").substr(0, text_width)));
    }
  }
  constexpr const char* head =
      "\n| kernel | line | share | type | FLOPs | at most | text |\n|:--|:--|--:|:--|--:|--:|:--|\n";
  return (text.empty() ? text : head + text) + list(remarks);
}

std::string findings(const Report& report) {
  if (report.findings.empty()) return "";
  const bool by_step = are_all_in_steps(report.findings);
  std::string text = fmt::format("\n| {} | cause | where | what to do |\n|--:|:--|:--|:--|\n",
                                 by_step ? "a step" : "to win");
  constexpr std::size_t place_width = 48;
  for (const Bottleneck& finding : report.findings) {
    text += fmt::format("| {} | {} | {} | {} |\n", at_stake(finding, by_step), cause_words(finding.cause),
                        code_in_table(short_place(finding, place_width)), prose(finding.advice));
  }
  return text;
}

}  // namespace

std::string report_as_markdown(const Report& report, std::size_t top) {
  const auto first_of = [&](std::span<const Row> all) {
    return top == 0 ? all : all.first(std::min(all.size(), top));
  };
  const std::span<const Row> shown = first_of(report.rows);
  std::string text = fmt::format("### flopstat: {}\n\n{}\n", code(shared_title(report.command)),
                                 prose(fmt::format("{}", fmt::join(run_facts(report), ", "))));
  std::vector<std::string> answer = headline(report);
  std::ranges::move(rank_lines(report), std::back_inserter(answer));
  text += list(answer);
  if (const std::vector<std::string> lines = warnings(report); !lines.empty())
    text += "\n**Warnings**\n" + list(lines);
  if (shown.empty()) return text;
  text += findings(report);
  if (report.grouping == Grouping::source) text += source_table(report.source, top);
  if (!report.range_rows.empty())
    text += table(report, first_of(inclusive_range_rows(report)), sums, "range");
  text += table(report, shown, report.grouping, row_noun(report.grouping));
  if (shown.size() < report.rows.size())
    text += '\n' + rows_left_out(report, shown.size()) + " `--top 0` shows all.\n";
  if (report.totals.uses_a_ceiling()) text += fmt::format("\n{}\n", escaped(ceiling_footnote));
  return text + list(whole_run(report, Length::full)) + list(remarks(report, Length::full));
}

}  // namespace flopstat
