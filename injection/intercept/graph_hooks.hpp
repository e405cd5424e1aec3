#pragma once

#include "intercept/hook_table.hpp"

namespace flopstat {

// The calls that make, change and destroy executable graphs.
std::vector<Hook> graph_hooks();

}  // namespace flopstat
