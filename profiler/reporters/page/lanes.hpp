// Step charts above one another, over one axis of time or of ranks.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reporters/page/drawing.hpp"

namespace flopstat {

// Places along the axis are in columns. Values that are not finite are not drawn.
struct Lane {
  struct Mark {
    double first;
    double last;
    double value;
    std::string text;
  };

  std::string title;
  Paint paint;
  std::function<std::string(double)> format;
  std::vector<double> values;
  std::vector<double> lower;  // if any, drawn solid, with the rest of `values` pale
  std::optional<Mark> mark;
  double least_top = 0;  // of its scale
};

struct LaneChart {
  struct Tick {
    double column;
    std::string text;
  };

  std::string description;
  std::vector<Lane> lanes;
  std::vector<Tick> ticks;
  std::vector<std::string> columns;  // what hovering over each says
  std::vector<double> shade;         // if any, from 0 to 1 behind each column
  double gap = 0;                    // the share of each column that is left empty
};

Markup draw_lanes(const LaneChart& lanes);

// The least of 1, 2 or 5 times a power of ten that is not below `value`.
double round_step(double value);

}  // namespace flopstat
