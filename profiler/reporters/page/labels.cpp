#include "reporters/page/labels.hpp"

#include <cmath>
#include <numbers>
#include <tuple>

namespace flopstat {
namespace {

constexpr double text_height = font_size + 3;
constexpr double descent = 4;

double distance(Spot from, Spot to) { return std::hypot(to.x - from.x, to.y - from.y); }

std::vector<Spot> dots_between(Spot from, Spot to) {
  constexpr double spacing = 4;
  const int steps = 1 + static_cast<int>(distance(from, to) / spacing);
  std::vector<Spot> dots;
  for (int step = 0; step <= steps; ++step) {
    const double part = static_cast<double>(step) / steps;
    dots.push_back({std::lerp(from.x, to.x, part), std::lerp(from.y, to.y, part)});
  }
  return dots;
}

Spot toward(Spot from, double degrees, double length) {
  const double angle = degrees * std::numbers::pi / 180;
  return {from.x + (length * std::cos(angle)), from.y + (length * std::sin(angle))};
}

// The box that touches `tip` and lies beyond it in that direction.
Box box_beyond(Spot tip, double degrees, double width) {
  const Spot way = toward({0, 0}, degrees, 3);
  const double left = tip.x + ((std::clamp(way.x, -1.0, 1.0) - 1) * width / 2);
  const double top = tip.y + ((std::clamp(way.y / 2.5, -1.0, 1.0) - 1) * text_height / 2);
  return {left, top, left + width, top + text_height};
}

// It keeps to the side of its line, whatever its true width.
Markup text_in(const Box& box, Spot tip, std::string_view text) {
  const double baseline = box.bottom - descent;
  if (box.left > tip.x - 1) return text_at({box.left + 3, baseline}, text, ink);
  if (box.right < tip.x + 1) return text_at({box.right - 3, baseline}, text, ink, "end");
  return text_at({(box.left + box.right) / 2, baseline}, text, ink, "middle");
}

}  // namespace

Box text_box(Spot start, std::string_view text) {
  return {start.x, start.y + descent - text_height, start.x + text_width(text), start.y + descent};
}

void LabelPlacer::avoid(Spot centre, double radius) { discs_.push_back({centre, radius}); }

void LabelPlacer::avoid(Spot from, Spot to, double half_width) {
  for (const Spot dot : dots_between(from, to)) avoid(dot, half_width);
}

bool LabelPlacer::is_free(const Box& box) const {
  const auto touches = [&](const Disc& disc) {
    return distance(disc.centre, box.nearest(disc.centre)) < disc.radius;
  };
  return area_.holds(box) &&
         std::ranges::none_of(boxes_, [&](const Box& other) { return box.overlaps(other); }) &&
         std::ranges::none_of(discs_, touches);
}

bool LabelPlacer::is_free(Spot from, Spot to, double half_width) const {
  return std::ranges::all_of(dots_between(from, to), [&](Spot dot) {
    return is_free({dot.x - half_width, dot.y - half_width, dot.x + half_width, dot.y + half_width});
  });
}

bool LabelPlacer::claim(const Box& box) {
  if (!is_free(box)) return false;
  avoid(box);
  return true;
}

bool LabelPlacer::crosses_a_label(Spot from, Spot to) const {
  return std::ranges::any_of(dots_between(from, to), [&](Spot dot) {
    return std::ranges::any_of(boxes_, [&](const Box& box) { return distance(dot, box.nearest(dot)) < 1; }) ||
           std::ranges::any_of(leaders_, [&](Spot other) { return distance(dot, other) < 3; });
  });
}

// The length of a line, with a penalty for what it passes over.
double LabelPlacer::clutter(Spot from, Spot to) const {
  constexpr double penalty = 9;
  double cost = distance(from, to);
  for (const Spot dot : dots_between(from, to)) {
    const auto covers = [&](const Disc& disc) { return distance(disc.centre, dot) < disc.radius; };
    if (std::ranges::any_of(discs_, covers)) cost += penalty;
  }
  return cost;
}

std::optional<Markup> LabelPlacer::label(Spot marker, double radius, std::string_view text) {
  const double width = text_width(text) + 6;
  double least = std::numeric_limits<double>::infinity();
  Spot edge{};
  Spot tip{};
  Box box{};
  for (const double gap : {10, 18, 28, 40, 55, 70, 85, 100, 115, 130}) {
    if (gap >= least) break;
    // Clockwise from the right. A roofline has most room below and to the right of its points.
    for (const double degrees :
         {0, 25, -25, 50, 180, 205, 155, -50, 230, 130, 70, 90, 270, 250, 110, 168, 192, 142, 218}) {
      const Spot from = toward(marker, degrees, radius);
      const Spot to = toward(marker, degrees, radius + gap);
      const Box place = box_beyond(to, degrees, width);
      if (!is_free(place) || crosses_a_label(from, to)) continue;
      if (const double cost = clutter(from, to); cost < least - 1)
        std::tie(least, edge, tip, box) = std::tuple(cost, from, to, place);
    }
  }
  if (std::isinf(least)) return std::nullopt;
  avoid(box);
  avoid(edge, tip, 2);
  std::ranges::copy(dots_between(edge, tip), std::back_inserter(leaders_));
  return markup("{}{}", line_between(edge, tip, muted, {R"(stroke-width="0.7")"}), text_in(box, tip, text));
}

}  // namespace flopstat
