#pragma once

#include <string>

#include "analysis/report.hpp"

namespace flopstat {

// docs/report.md lists the keys. They never change meaning or go away.
std::string report_as_json(const Report& report);

}  // namespace flopstat
