#pragma once

#include "compare/timed_run.hpp"

namespace flopstat {

// A sentence for each reason why the two runs' times say nothing sure about the program.
std::vector<std::string> doubts_about(const TimedRun& before, const TimedRun& after);

// "2 x H100 80GB HBM3"
std::string gpus_of(const Report& report);

}  // namespace flopstat
