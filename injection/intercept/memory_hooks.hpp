#pragma once

#include <string_view>

#include "intercept/hook_table.hpp"

namespace flopstat {

// The calls that allocate, free and share the program's memory.
std::vector<Hook> memory_hooks();

// True for the name of a call that writes or frees what a replay restores. There are over a hundred.
bool changes_memory(std::string_view call);

}  // namespace flopstat
