// Which instructions are floating-point arithmetic or branches. docs/internals/inspect.md lists them.
#pragma once

#include "inspect/static_counts.hpp"

namespace flopstat {

void count_ptx_instruction(Mnemonic mnemonic, bool predicated, StaticCounts& counts);

// `operands` as nvdisasm prints them: "R0, -RZ, RZ, 0, 1".
void count_sass_instruction(Mnemonic mnemonic, bool predicated, std::string_view operands,
                            StaticCounts& counts);

}  // namespace flopstat
