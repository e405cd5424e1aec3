#include "reporters/text/findings.hpp"

#include <fmt/format.h>

#include "reporters/finding_words.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {

std::string findings_table(const Report& report, std::size_t width, bool details) {
  using enum Table::Align;
  constexpr std::size_t most_rows = 5;
  constexpr std::size_t narrowest_place = 18;
  const std::span shown =
      std::span(report.findings).first(std::min(report.findings.size(), details ? SIZE_MAX : most_rows));
  if (shown.empty()) return "";
  const bool by_step = are_all_in_steps(shown);
  const auto table_with = [&](std::size_t place_width) {
    Table table({{by_step ? "a step" : "to win"}, {"cause", left}, {"where", left}, {"what to do", left}});
    for (const Bottleneck& finding : shown) {
      table.add_row({at_stake(finding, by_step), cause_words(finding.cause),
                     short_place(finding, place_width), finding.advice});
    }
    return table;
  };
  std::size_t longest_advice = 0;
  for (const Bottleneck& finding : shown) longest_advice = std::max(longest_advice, finding.advice.size());
  std::size_t place_width = width;
  while (place_width > narrowest_place && table_with(place_width).last_column_room(width) < longest_advice)
    --place_width;
  std::string text = table_with(place_width).wrapped_text(width);
  if (shown.size() < report.findings.size())
    text += fmt::format("and {} more, in --details\n", report.findings.size() - shown.size());
  for (const Bottleneck& finding : details ? shown : shown.first(0))
    text +=
        '\n' + wrapped(fmt::format("{}, {}: {}", cause_words(finding.cause), finding.where, finding.evidence),
                       width);
  return text;
}

}  // namespace flopstat
