#include <set>

#include "reporters/page/sections.hpp"
#include "reporters/source_cells.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

using Lines = std::map<std::size_t, std::vector<const SourceCells*>>;  // by number

// A line with several precisions has a row for each, and its text in the first.
Markup rows_for(std::string_view number, std::string_view text, std::span<const SourceCells* const> figures) {
  constexpr std::size_t longest_text = 240;
  Markup line = markup(R"(<th scope="row" class="number">{}</th><td class="code">{}{}</td>)", number,
                       text.substr(0, longest_text), text.size() > longest_text ? ".." : "");
  if (figures.empty()) return markup("<tr><td colspan=\"4\"></td>{}</tr>\n", line);
  Markup rows;
  for (const SourceCells* cells : figures) {
    rows += markup(R"(<tr class="counted"><td class="number">{}<svg class="gauge" aria-hidden="true">)"
                   R"(<rect width="{}%" height="100%"/></svg></td><td>{}</td><td class="number">{}</td>)"
                   "<td class=\"number\">{}</td>{}</tr>\n",
                   cells->share, cells->percent.value_or(0), cells->type, cells->flops, cells->at_most, line);
    line = markup(R"(<th scope="row" class="number">{}</th><td></td>)", number);
  }
  return rows;
}

Markup file_rows(const std::string& path, Lines lines, const Listings& listings) {
  constexpr std::size_t context = 3;
  const auto found = listings.find(path);
  const std::span text = found == listings.end() ? std::span<const std::string>() : found->second;
  std::set<std::size_t> shown;
  for (const auto& [number, figures] : lines) {
    shown.insert(number);
    for (std::size_t near = std::max(number, context + 1) - context;
         near <= std::min(number + context, text.size()); ++near)
      shown.insert(near);
  }
  Markup rows = markup("<tr class=\"file\"><td colspan=\"6\"><code>{}</code>{}</td></tr>\n", path,
                       text.empty() ? " is missing or has changed, so its text is not shown" : "");
  for (const std::size_t number : shown) {
    if (!text.empty() && number != *shown.begin() && !shown.contains(number - 1))
      rows += rows_for("\u22ee", "", {});
    rows += rows_for(std::to_string(number), number <= text.size() ? text[number - 1] : "", lines[number]);
  }
  return rows;
}

Markup listing(const SourceTable& table, const Listings& listings, bool is_open) {
  std::map<std::string, Lines> files;
  Markup rows;
  for (const SourceCells& cells : table.shown) {
    if (cells.row->reason) {
      rows += rows_for("", cells.row->label(), std::array{&cells});
    } else {
      files[cells.row->file][cells.row->line].push_back(&cells);
    }
  }
  for (const auto& [path, lines] : files) rows += file_rows(path, lines, listings);
  const Figures& figures = table.kernel->figures;
  // The script would sort by the headings of a thead, and a listing has its order.
  return markup(
      R"(<details{}><summary><code>{}</code> {}</summary><div class="table"><table><tbody><tr class="headings">)"
      R"(<th scope="col" class="number">share</th><th scope="col">type</th><th scope="col" class="number">FLOPs</th>)"
      R"(<th scope="col" class="number">at most</th><th scope="col" class="number">line</th><td></td></tr>)"
      "\n{}</tbody></table></div></details>\n",
      is_open ? " open" : "", table.kernel->name, figures.timed() ? duration(figures.seconds) : "", rows);
}

}  // namespace

Markup source_section(const Report& report) {
  constexpr std::size_t most_rows = 4000;
  constexpr std::size_t open_at_first = 3;
  if (report.grouping != Grouping::source) return {};
  const auto [tables, remarks] = source_tables(report.source, most_rows, "--format csv gives all");
  Markup body;
  for (std::size_t index = 0; index < tables.size(); ++index)
    body += listing(tables[index], report.source.listings, index < open_at_first);
  for (const std::string& remark : remarks) body += markup("<p class=\"note\">{}</p>\n", remark);
  return markup("<section id=\"source\"><h2>By source line</h2>\n{}</section>\n", body);
}

}  // namespace flopstat
