#include "reporters/page/lanes.hpp"

#include <cmath>

namespace flopstat {
namespace {

constexpr double left = 76;
constexpr double right = chart_width - 28;
constexpr double title_height = 32;
constexpr double lane_height = 64;

struct Frame {
  Box area;
  double column_width;
  double highest;

  [[nodiscard]] double x(double column) const { return area.left + (column * column_width); }
  [[nodiscard]] double y(double value) const {
    return area.bottom - (area.height() * std::clamp(value / highest, 0.0, 1.0));
  }
};

double highest_in(const Lane& lane) {
  double highest = lane.least_top;
  for (const double value : lane.values) highest = std::isfinite(value) ? std::max(highest, value) : highest;
  if (!std::isnormal(highest)) return 1;
  const double step = round_step(highest / 10);
  return std::ceil((highest / step) - 0.1) * step;
}

// One path, so that neighbours have no seam between them.
Markup bars(std::span<const double> values, const Frame& frame, double gap, Paint paint, double opacity) {
  std::string path;
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (!std::isfinite(values[column]) || values[column] <= 0) continue;
    const auto at = static_cast<double>(column);
    path += fmt::format("M{:.2f} {}V{:.1f}H{:.2f}V{}Z", frame.x(at + (gap / 2)), frame.area.bottom,
                        frame.y(values[column]), frame.x(at + 1 - (gap / 2)), frame.area.bottom);
  }
  return markup(R"(<path d="{}" class="{}" fill="{}" fill-opacity="{}"/>)", path, paint.name, paint.colour,
                opacity);
}

Markup draw_mark(const Lane::Mark& mark, const Frame& frame, double title_end) {
  const Box box{frame.x(mark.first), frame.y(mark.value), frame.x(mark.last), frame.area.bottom};
  const double half = text_width(mark.text) / 2;
  const double middle = std::min(std::max((box.left + box.right) / 2, title_end + 16 + half), right - half);
  return markup(R"(<g class="best"><path d="M{} {}V{}H{}V{}" class="{}" fill="none" stroke="{}" )"
                R"(stroke-width="1.5"/>{}</g>)",
                box.left, box.bottom, box.top, box.right, box.bottom, ink.name, ink.colour,
                text_at({middle, frame.area.top - 8}, mark.text, ink, "middle"));
}

Markup draw_lane(const Lane& lane, const LaneChart& chart, const Frame& frame) {
  const Box& area = frame.area;
  Markup drawn =
      markup(R"(<g class="shade">{}</g>)", bars(chart.shade, {area, frame.column_width, 1}, 0, faint, 0.18));
  for (const double value : {frame.highest, frame.highest / 2, 0.0}) {
    drawn += line_between({left, frame.y(value)}, {right, frame.y(value)}, value == 0 ? faint : grid);
    drawn += text_at({left - 9, frame.y(value) + 4}, value == 0 ? "0" : lane.format(value), muted, "end");
  }
  drawn += bars(lane.values, frame, chart.gap, lane.paint, lane.lower.empty() ? 0.85 : 0.35);
  drawn += bars(lane.lower, frame, chart.gap, lane.paint, 0.8);
  drawn += markup(R"(<g font-weight="bold">{}</g>)", text_at({left, area.top - 8}, lane.title, ink));
  if (lane.mark) drawn += draw_mark(*lane.mark, frame, left + (1.1 * text_width(lane.title)));
  return markup("<g class=\"lane\">{}</g>\n", drawn);
}

}  // namespace

Markup draw_lanes(const LaneChart& lanes) {
  Frame frame{{left, 0, right, 0}, (right - left) / static_cast<double>(lanes.columns.size()), 1};
  Markup content;
  for (const Lane& lane : lanes.lanes) {
    frame.area.top = frame.area.bottom + title_height;
    frame.area.bottom = frame.area.top + lane_height;
    frame.highest = highest_in(lane);
    content += draw_lane(lane, lanes, frame);
  }
  const double bottom = frame.area.bottom;
  for (const auto& [column, text] : lanes.ticks) {
    content += line_between({frame.x(column), bottom}, {frame.x(column), bottom + 5}, faint);
    content += text_at({frame.x(column), bottom + 20}, text, muted, "middle");
  }
  for (std::size_t column = 0; column < lanes.columns.size(); ++column) {
    content += markup(R"(<rect class="column" x="{}" y="{}" width="{}" height="{}"><title>{}</title></rect>)",
                      frame.x(static_cast<double>(column)), title_height, frame.column_width,
                      bottom - title_height, lanes.columns[column]);
  }
  return markup(R"(<div class="chart" tabindex="0">{}</div>)",
                chart(bottom + 30, lanes.description, content));
}

double round_step(double value) {
  const double power = std::pow(10.0, std::floor(std::log10(value)));
  for (const double factor : {1, 2, 5}) {
    if (value <= factor * power) return factor * power;
  }
  return 10 * power;
}

}  // namespace flopstat
