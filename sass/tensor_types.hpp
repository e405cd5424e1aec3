// The types that a tensor instruction works in, on every architecture.
#pragma once

#include "common/counters.hpp"
#include "sass/instruction.hpp"

namespace flopstat::sass {

// Several where a descriptor chooses at run time.
PrecisionSet tensor_types(const Instruction& instruction);

// See CodeTraits.
bool sums_in_fp16(const Instruction& instruction);

}  // namespace flopstat::sass
