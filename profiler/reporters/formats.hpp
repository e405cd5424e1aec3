// The reports for other programs to show. docs/formats.md describes them.
#pragma once

#include <string>

#include "analysis/report.hpp"

namespace flopstat {

std::string report_as_csv(const Report& report);
// With the first `top` rows, or all for 0.
std::string report_as_markdown(const Report& report, std::size_t top);
std::string report_as_perfetto(const Report& report);
std::string report_as_html(const Report& report);
// The roofline alone.
std::string report_as_svg(const Report& report);

}  // namespace flopstat
