#pragma once

#include "common/exact_plan.hpp"
#include "exact/matching.hpp"

namespace flopstat {

// The next counting run, or nothing if no further run would add a count.
std::optional<ExactPlan> plan_next_run(Run& timing, const CountingRuns& counting);

}  // namespace flopstat
