#pragma once

#include <string>

#include "analysis/report.hpp"

namespace flopstat {

// docs/json.md lists the keys. They never change meaning or go away.
std::string report_as_json(const Report& report);

}  // namespace flopstat
