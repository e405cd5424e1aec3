#pragma once

#include "step.hpp"

// The steps that call NVTX or flopstat.h, neither of which needs CUDA. False if the step is none of them.
bool run_range_step(const Step& step);
