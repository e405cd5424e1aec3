#pragma once

#include <string>

#include "analysis/report.hpp"

namespace flopstat {

struct TextOptions {
  std::size_t width = 80;
  std::size_t top = 20;  // rows; 0 for all
  bool details = false;
  std::vector<std::string> given_flops;  // as typed, to repeat in the next command
};

std::string report_as_text(const Report& report, const TextOptions& options);

}  // namespace flopstat
