#include "reporters/page/roofs.hpp"

#include <cmath>
#include <numbers>

#include "reporters/words.hpp"

namespace flopstat {
namespace {

double power(double exponent) { return std::pow(10.0, exponent); }

double part_of(Decades decades, double value) {
  return (std::log10(value) - decades.first) / (decades.last - decades.first);
}

std::string tick(int exponent) {
  if (exponent < 0) return fmt::format("{:.{}f}", power(exponent), -exponent);
  constexpr std::string_view prefixes = " kMGTPEZ";
  const std::string digits = fmt::format("{:.0f}", power(exponent % 3));
  return exponent < 3 ? digits
                      : fmt::format("{} {}", digits, prefixes[static_cast<std::size_t>(exponent / 3)]);
}

// Only the powers of ten have a text.
std::vector<std::pair<double, std::string>> ticks(Decades decades) {
  std::vector<std::pair<double, std::string>> all;
  for (int exponent = static_cast<int>(std::floor(decades.first)); exponent <= decades.last; ++exponent) {
    for (int digit = 1; digit < 10; ++digit) {
      const double value = digit * power(exponent);
      const double part = part_of(decades, value);
      if (part >= 0 && part <= 1) all.emplace_back(value, digit == 1 ? tick(exponent) : "");
    }
  }
  return all;
}

std::string caption(std::string_view what, const Roof& roof, std::string_view unit) {
  return fmt::format("{} {}{}", what, scaled(roof.rate, fmt::format("{}/s", unit)),
                     roof.measured ? "" : " (ceiling)");
}

Markup roof_line(Spot from, Spot to, Paint paint, const Roof& roof, LabelPlacer& placer) {
  placer.avoid(from, to, 2.5);
  return line_between(from, to, paint,
                      markup(R"(stroke-width="1.8" stroke-linecap="round" stroke-dasharray="{}")",
                             roof.measured ? "none" : "6 5"));
}

// Along the line, above it or below, as far to the left as there is room.
Markup label_slope(const std::string& text, Paint paint, Spot from, Spot to, LabelPlacer& placer) {
  const double angle = std::atan2(to.y - from.y, to.x - from.x);
  const double width = text_width(text);
  const auto beside = [&](double along, double lift) {
    return Spot{from.x + (along * std::cos(angle)) + (lift * std::sin(angle)),
                from.y + (along * std::sin(angle)) - (lift * std::cos(angle))};
  };
  const auto put = [&](double along, double lift) {
    placer.avoid(beside(along, lift), beside(along + width, lift), 9);
    const Spot start = beside(along, lift - 4.5);
    return markup(R"svg(<g transform="rotate({} {} {})">{}</g>)svg", angle * 180 / std::numbers::pi, start.x,
                  start.y, text_at(start, text, paint));
  };
  constexpr int indent = 24;
  constexpr double above = 10.5;
  for (const double lift : {above, -above}) {
    for (int along = indent; along + width < std::hypot(to.x - from.x, to.y - from.y); along += indent / 2) {
      if (placer.is_free(beside(along, lift), beside(along + width, lift), 4)) return put(along, lift);
    }
  }
  return put(indent, above);
}

// It rises to `top`, the highest rate of arithmetic.
Markup draw_slope(std::string_view level, const Roof& roof, Paint paint, double top, const LogPlot& plot,
                  LabelPlacer& placer) {
  const double first = std::max(power(plot.intensities.first), power(plot.rates.first) / roof.rate);
  const double last = std::min(power(plot.intensities.last), top / roof.rate);
  if (first >= last) return {};
  const Spot from{plot.x(first), plot.y(first * roof.rate)};
  const Spot to{plot.x(last), plot.y(last * roof.rate)};
  const Markup line = roof_line(from, to, paint, roof, placer);
  return markup("{}{}", line, label_slope(caption(level, roof, "B"), paint, from, to, placer));
}

// Above the line or below it, as far to the right as there is room.
Markup label_flat(const std::string& text, Paint paint, double y, const Box& area, LabelPlacer& placer) {
  const double width = text_width(text);
  constexpr int step = 16;
  for (int inset = 8; inset + width < area.width(); inset += step) {
    for (const double baseline : {y - 7, y + 16, y - 12, y - 18}) {
      if (placer.claim(text_box({area.right - inset - width, baseline}, text)))
        return text_at({area.right - inset, baseline}, text, paint, "end");
    }
  }
  placer.avoid(text_box({area.right - 8 - width, y - 7}, text));
  return text_at({area.right - 8, y - 7}, text, paint, "end");
}

}  // namespace

double LogPlot::x(double intensity) const {
  return area.left + (area.width() * part_of(intensities, intensity));
}

double LogPlot::y(double rate) const { return area.bottom - (area.height() * part_of(rates, rate)); }

Markup draw_axes(const LogPlot& plot) {
  const Box& area = plot.area;
  Markup axes;
  for (const auto& [value, text] : ticks(plot.intensities)) {
    const double x = plot.x(value);
    axes += line_between({x, area.bottom}, {x, area.bottom + (text.empty() ? 3 : 6)}, faint);
    if (text.empty()) continue;
    axes += line_between({x, area.top}, {x, area.bottom}, grid);
    axes += text_at({x, area.bottom + 21}, text, muted, "middle");
  }
  for (const auto& [value, text] : ticks(plot.rates)) {
    const double y = plot.y(value);
    axes += line_between({area.left, y}, {area.left - (text.empty() ? 3 : 6), y}, faint);
    if (text.empty()) continue;
    axes += line_between({area.left, y}, {area.right, y}, grid);
    axes += text_at({area.left - 10, y + 4}, text, muted, "end");
  }
  axes += line_between({area.left, area.top}, {area.left, area.bottom}, faint);
  axes += line_between({area.left, area.bottom}, {area.right, area.bottom}, faint);
  axes += text_at({(area.left + area.right) / 2, area.bottom + 42}, "FLOPs per byte of DRAM traffic", ink,
                  "middle");
  return markup("{}<g transform=\"rotate(-90)\">{}</g>\n", axes,
                text_at({-(area.top + area.bottom) / 2, area.left - 54}, "FLOP/s", ink, "middle"));
}

Markup draw_roofs(const Roofline& roofline, const LogPlot& plot, LabelPlacer& placer) {
  const std::optional<Roof>& fastest = roofline.l2 ? roofline.l2 : roofline.dram;
  std::vector<std::pair<Precision, Roof>> flats;
  double top = 0;
  Markup roofs;
  for (const Precision precision : all_of<Precision>) {
    const std::optional<Roof>& roof = roofline.compute[precision];
    if (!roof || roof->rate > power(plot.rates.last) || roof->rate < power(plot.rates.first)) continue;
    const Spot corner =
        plot.area.nearest({fastest ? plot.x(roof->rate / fastest->rate) : 0, plot.y(roof->rate)});
    roofs += roof_line(corner, {plot.area.right, corner.y}, paint_of(precision), *roof, placer);
    flats.emplace_back(precision, *roof);
    top = std::max(top, roof->rate);
  }
  if (flats.empty()) top = power(plot.rates.last);
  if (roofline.l2) roofs += draw_slope("L2", *roofline.l2, muted, top, plot, placer);
  if (roofline.dram) roofs += draw_slope("DRAM", *roofline.dram, ink, top, plot, placer);
  for (const auto& [precision, roof] : flats) {
    roofs += label_flat(caption(label(precision), roof, unit(precision)), paint_of(precision),
                        plot.y(roof.rate), plot.area, placer);
  }
  return markup("<g class=\"roofs\">{}</g>\n", roofs);
}

}  // namespace flopstat
