#pragma once

#include <span>

#include "sass/code_traits.hpp"
#include "sass/instruction.hpp"

namespace flopstat {

// The arithmetic that the machine code may do.
CodeTraits scan_arithmetic(std::span<const sass::Instruction> code, unsigned architecture);

}  // namespace flopstat
