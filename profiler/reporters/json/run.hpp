#pragma once

#include "analysis/report.hpp"
#include "common/json.hpp"

namespace flopstat {

// The keys of `totals` that are about the run and not its kernels: rates, losses, copies, clocks and energy.
Json run_as_json(const Report& report);

}  // namespace flopstat
