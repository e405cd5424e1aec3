#include "page_assets.hpp"
#include "reporters/cells.hpp"
#include "reporters/finding_words.hpp"
#include "reporters/formats.hpp"
#include "reporters/page/roofline.hpp"
#include "reporters/page/sections.hpp"
#include "reporters/shared_title.hpp"
#include "reporters/summary.hpp"
#include "reporters/text/ranks.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

Markup list(std::string_view kind, std::span<const std::string> sentences) {
  Markup items;
  for (const std::string& sentence : sentences) items += markup("<li>{}</li>\n", sentence);
  return sentences.empty() ? items : markup("<ul class=\"{}\">\n{}</ul>\n", kind, items);
}

std::span<const Row> shown(std::span<const Row> rows) {
  return rows.first(std::min(rows.size(), most_rows_shown));
}

// Each links to the row of the kernel with most at stake.
Markup findings(const Report& report) {
  constexpr std::size_t place_width = 40;
  const bool by_step = are_all_in_steps(report.findings);
  const std::span rows = shown(report.rows);
  Markup items;
  for (const Bottleneck& finding : report.findings) {
    const auto row = std::ranges::find(rows, finding.symbol, &Row::symbol);
    const bool has_row = row != rows.end() && !finding.symbol.empty();
    items +=
        markup("<li><a{}><b>{} {}: {}</b> <code>{}</code> {} <em>{}</em></a></li>\n",
               has_row ? markup(" href=\"#row-{}\"", static_cast<std::size_t>(row - rows.begin())) : Markup{},
               at_stake(finding, by_step), by_step ? "a step" : "to win", cause_words(finding.cause),
               short_place(finding, place_width), finding.evidence, advice_sentence(finding));
  }
  return report.findings.empty() ? items : markup("<ol class=\"findings\">\n{}</ol>\n", items);
}

// A chart for each choice of the filter, so that each has axes and labels that suit it.
Markup roofline_section(const Report& report) {
  constexpr std::string_view choice =
      R"(<label><input type="radio" name="precision" value="{}"{}>{}</label>)";
  constexpr std::string_view figure = R"(<div class="chart" data-precision="{}"{}>{}</div>)";
  Markup choices = markup(choice, "", " checked", "All");
  Markup charts = markup(figure, "", "", draw_roofline(report, Setting::in_page));
  const std::vector<Precision> used = report.totals.precisions();
  Markup filter;
  if (used.size() > 1) {
    for (const Precision precision : used) {
      choices += markup(choice, name(precision), "", label(precision));
      charts +=
          markup(figure, name(precision), " hidden", draw_roofline(report, Setting::in_page, precision));
    }
    filter = markup(
        R"(<form id="filter" role="radiogroup" aria-label="Precision" autocomplete="off" hidden>{}</form>)",
        choices);
  }
  return markup("<section id=\"roofline\"><div class=\"heading\"><h2>Roofline</h2>{}</div>\n{}</section>\n",
                filter, charts);
}

Markup rows_section(const Report& report) {
  Markup note;
  if (report.rows.size() > most_rows_shown) {
    note = markup(R"(<p class="note">{} <code>--format csv</code> gives all.</p>)",
                  rows_left_out(report, most_rows_shown));
  }
  if (report.totals.uses_a_ceiling()) note += markup(R"(<p class="note">{}</p>)", ceiling_footnote);
  const std::string_view noun = row_noun(report.grouping);
  return markup("<section id=\"rows\"><h2>By {}{}{}</h2>\n{}{}</section>\n",
                report.grouping == Grouping::range ? "range and " : "", noun,
                report.grouping == Grouping::size ? " and size" : "",
                sortable_table(report, shown(report.rows), report.grouping, noun, "row"), note);
}

Markup ranges_section(const Report& report) {
  if (report.range_rows.empty()) return {};
  return markup("<section id=\"ranges\"><h2>By range, with those inside it</h2>\n{}</section>\n",
                sortable_table(report, shown(inclusive_range_rows(report)), sums, "range", "range"));
}

Markup notes_section(const Report& report) {
  Markup terms;
  for (const Column& column : figure_columns())
    terms += markup("<dt>{}</dt><dd>{}</dd>\n", column.heading, column.meaning);
  return markup(
      "<section id=\"notes\"><h2>Notes</h2>\n{}{}<details><summary>The table's columns</summary><dl>\n{}</dl>"
      "</details></section>\n",
      list("remarks", whole_run(report, Length::full)), list("remarks", remarks(report, Length::full)),
      terms);
}

Markup sections(const Report& report) {
  if (report.rows.empty()) return {};
  return markup("{}{}{}{}{}{}{}{}", source_section(report), roofline_section(report), rows_section(report),
                tree_section(report), ranges_section(report), timeline_section(report), ranks_section(report),
                notes_section(report));
}

// The policy admits only our own style and script, by their hashes, and no request at all.
constexpr std::string_view page = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-{0}'; script-src 'sha256-{1}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>flopstat: {2}</title>
<style>{3}</style>
</head>
<body>
<header>
<h1>{2}</h1>
{4}{5}{6}{10}</header>
<main>
{7}</main>
<footer>flopstat {8}</footer>
<script>{9}</script>
</body>
</html>
)";

}  // namespace

std::string report_as_html(const Report& report) {
  std::vector<std::string> answer = headline(report);
  std::ranges::move(rank_lines(report), std::back_inserter(answer));
  return markup(page, page_css_hash, page_js_hash, shared_title(report.command), Markup{page_css},
                list("facts", run_facts(report)), list("answer", answer), list("warnings", warnings(report)),
                sections(report), FLOPSTAT_VERSION, Markup{page_js}, findings(report))
      .source;
}

}  // namespace flopstat
