// The parts of the JSON report that answer in the user's terms.
#pragma once

#include "analysis/report.hpp"
#include "common/json.hpp"

namespace flopstat {

Json steady_as_json(const Report& report);
Json findings_as_json(const Report& report);
Json sweeps_as_json(const Report& report);

}  // namespace flopstat
