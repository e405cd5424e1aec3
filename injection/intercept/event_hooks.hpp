#pragma once

#include "intercept/hook_table.hpp"

namespace flopstat {

// The calls with which the program times its own work.
std::vector<Hook> event_hooks();

}  // namespace flopstat
