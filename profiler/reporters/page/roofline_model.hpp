// What a roofline shows, before it is drawn.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/report.hpp"

namespace flopstat {

struct RooflinePoint {
  std::size_t row;  // index into Report::rows
  Precision precision;
  double rate;
  double intensity;  // operations a DRAM byte; infinite with no bytes
  std::optional<double> l2_intensity;
};

// Powers of ten.
struct Decades {
  double first;
  double last;
};

struct Roofline {
  std::vector<RooflinePoint> points;  // longest first
  Roofs compute;                      // of the precisions shown
  std::optional<Roof> dram;
  std::optional<Roof> l2;
  Decades intensities;
  Decades rates;
  std::vector<std::string> notes;  // on every row that has no point, and on the roofs
};

// Of the first `rows` rows. Each is at its main precision, unless `only` names one.
Roofline roofline_of(const Report& report, std::size_t rows, std::optional<Precision> only);

}  // namespace flopstat
