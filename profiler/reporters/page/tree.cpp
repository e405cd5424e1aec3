// An icicle chart: each box lies under its caller's, and is as wide as its time.
#include <numeric>
#include <utility>

#include "analysis/kernel_names.hpp"
#include "reporters/cells.hpp"
#include "reporters/page/sections.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

constexpr double row_height = 24;
constexpr std::size_t shades = 5;

// Below it, a box cannot be seen even when its parent fills the chart.
constexpr double least_share = 1e-4;
constexpr std::size_t most_boxes = 4000;

// Library calls often have no bytes, and so no verdict, but their share of the peak still tells slow from
// fast.
std::string shade_of(const Figures& figures) {
  constexpr double nearly_all = 0.8;
  const std::optional<Verdict> verdict = figures.verdict();
  std::optional<double> percent;
  if (verdict) {
    percent = verdict->percent_of_roof;
  } else if (figures.seconds_from_calls >= nearly_all * figures.seconds && !figures.peak_unknown) {
    const auto& at_peak = figures.seconds_at_peak.values;
    percent = 100 * std::reduce(at_peak.begin(), at_peak.end()) / figures.seconds;
  }
  if (!(percent >= 0)) return "unjudged";
  return fmt::format("shade-{:.0f}", std::min(std::floor(percent.value_or(0) * shades / 100), shades - 1.0));
}

std::string figures_text(const Report& report, const Figures& figures) {
  const std::vector<Cell> cells = figure_cells(report, figures, sums);
  std::string text;
  for (std::size_t index = 0; index < cells.size(); ++index)
    text +=
        fmt::format("{}{}: {}", index == 0 ? "" : "; ", figure_columns()[index].heading, cells[index].text);
  return text;
}

Markup chart(const Report& report, const TreeNode& root) {
  struct Box {
    const TreeNode* node;
    double start;  // as a share of the root's time
    std::size_t depth;
  };
  const auto share_of = [&](const TreeNode& node) { return node.figures.seconds / root.figures.seconds; };
  std::vector<Box> boxes = {{&root, 0, 0}};
  Markup drawn;
  for (std::size_t index = 0; index < boxes.size(); ++index) {
    const auto [node, start, depth] = boxes[index];
    const std::string name = printable(node->name);
    drawn += markup(
        R"(<svg class="box {}" x="{}%" y="{}" width="{}%" height="{}" data-start="{}" data-share="{}" )"
        R"(data-depth="{}" data-figures="{}"><title>{}</title><rect width="100%" height="100%"/>)"
        "<text x=\"5\" y=\"16\">{}</text></svg>\n",
        shade_of(node->figures), 100 * start, row_height * static_cast<double>(depth), 100 * share_of(*node),
        row_height, fmt::format("{:.9g}", start), fmt::format("{:.9g}", share_of(*node)), depth,
        figures_text(report, node->figures), name, shortened_names({&name, 1}, 100).front());
    double next = start;
    for (const TreeNode& child : node->children) {
      if (!(share_of(child) >= least_share) || boxes.size() == most_boxes) break;
      boxes.push_back({&child, std::exchange(next, next + share_of(child)), depth + 1});
    }
  }
  return markup(
      "<svg class=\"tree\" role=\"group\" aria-label=\"{}\" width=\"100%\" height=\"{}\">\n{}</svg>\n",
      root.name, row_height * static_cast<double>(boxes.back().depth + 1), drawn);
}

Markup legend() {
  Markup keys;
  for (std::size_t shade = 0; shade < shades; ++shade)
    keys += markup(R"(<li class="shade-{}">{} to {}%</li>)", shade, 100 * shade / shades,
                   100 * (shade + 1) / shades);
  return markup(
      R"(<ul class="shades" aria-label="Share of the roof">{}<li class="unjudged">unknown</li></ul>)", keys);
}

}  // namespace

Markup tree_section(const Report& report) {
  if (report.trees.empty() || !std::isnormal(report.trees.front().figures.seconds)) return {};
  Markup charts;
  for (const TreeNode& root : report.trees) charts += chart(report, root);
  return markup(
      "<section id=\"tree\"><div class=\"heading\"><h2>Whose work it is</h2>{}</div>\n{}<p "
      "class=\"note\">Width is "
      "GPU time, and colour the share of the roof, or of the peak for library calls with no bound. Click a "
      "box to zoom in, and one above it to zoom out.</p>"
      "</section>\n",
      legend(), charts);
}

}  // namespace flopstat
