// What the charts share. Colours are attributes, which every SVG program reads; page.css darkens them by
// class.
#pragma once

#include <algorithm>
#include <string_view>

#include "common/counters.hpp"
#include "reporters/page/markup.hpp"

namespace flopstat {

struct Spot {
  double x;
  double y;
};

struct Box {
  double left;
  double top;
  double right;
  double bottom;

  [[nodiscard]] double width() const { return right - left; }
  [[nodiscard]] double height() const { return bottom - top; }
  [[nodiscard]] Spot nearest(Spot spot) const {
    return {std::clamp(spot.x, left, right), std::clamp(spot.y, top, bottom)};
  }
  [[nodiscard]] bool overlaps(const Box& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
  [[nodiscard]] bool holds(const Box& other) const {
    return left <= other.left && other.right <= right && top <= other.top && other.bottom <= bottom;
  }
};

// A class for the page, and the colour on white.
struct Paint {
  std::string_view name;
  std::string_view colour;
};

inline constexpr Paint ink{"ink", "#1f2933"};
inline constexpr Paint muted{"muted", "#5c6773"};
inline constexpr Paint faint{"faint", "#a9b2bc"};
inline constexpr Paint grid{"grid", "#e8ebef"};
Paint paint_of(Precision precision);

inline constexpr double chart_width = 960;
inline constexpr double font_size = 13;

// With room to spare in Arial and Helvetica, which have the same widths.
double text_width(std::string_view text);

// `anchor` is start, middle or end, and `at` is on the baseline.
Markup text_at(Spot at, std::string_view text, Paint paint = muted, std::string_view anchor = "start");
Markup line_between(Spot from, Spot to, Paint paint, const Markup& attributes = {});
Markup filled(const Box& box, Paint paint, double opacity = 1);
Markup chart(double height, std::string_view description, const Markup& content);

}  // namespace flopstat
