#pragma once

#include "intercept/hook_table.hpp"

namespace flopstat {

// The calls that load modules, and those that put kernels into executable graphs. On a call's return these
// must come before the graphs' own hooks, which read the program's graph.
std::vector<Hook> probe_hooks();

}  // namespace flopstat
