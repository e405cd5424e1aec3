#pragma once

#include <string>

#include "analysis/report.hpp"

namespace flopstat {

struct TextOptions {
  std::size_t width = 80;
  std::size_t top = 20;  // rows; 0 for all
  bool details = false;
  std::vector<std::string> to_repeat;  // options that the next command needs too
};

std::string report_as_text(const Report& report, const TextOptions& options);

}  // namespace flopstat
