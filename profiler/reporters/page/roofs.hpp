// A roofline's background: its axes and roofs.
#pragma once

#include "reporters/page/labels.hpp"
#include "reporters/page/roofline_model.hpp"

namespace flopstat {

// Where intensities and rates fall on the chart.
struct LogPlot {
  Box area;
  Decades intensities;
  Decades rates;

  [[nodiscard]] double x(double intensity) const;
  [[nodiscard]] double y(double rate) const;
};

Markup draw_axes(const LogPlot& plot);
// Their labels keep clear of what the placer knows, where they can.
Markup draw_roofs(const Roofline& roofline, const LogPlot& plot, LabelPlacer& placer);

}  // namespace flopstat
