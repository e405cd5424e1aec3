#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "reporters/page/drawing.hpp"

namespace flopstat {

// Finds room on a chart for labels, clear of each other and of what is drawn.
class LabelPlacer {
 public:
  explicit LabelPlacer(const Box& area) : area_(area) {}

  void avoid(const Box& box) { boxes_.push_back(box); }
  void avoid(Spot centre, double radius);
  void avoid(Spot from, Spot to, double half_width);

  [[nodiscard]] bool is_free(Spot from, Spot to, double half_width) const;
  // Takes the box if it is free.
  bool claim(const Box& box);
  // As near to the marker as there is room, with a line to it. Nothing if there is none.
  std::optional<Markup> label(Spot marker, double radius, std::string_view text);

 private:
  [[nodiscard]] bool is_free(const Box& box) const;
  [[nodiscard]] bool crosses_a_label(Spot from, Spot to) const;

  [[nodiscard]] double clutter(Spot from, Spot to) const;

  struct Disc {
    Spot centre;
    double radius;
  };

  Box area_;
  std::vector<Box> boxes_;
  std::vector<Disc> discs_;
  std::vector<Spot> leaders_;  // dots along the lines from markers to labels
};

// Around text whose baseline starts there.
Box text_box(Spot start, std::string_view text);

}  // namespace flopstat
