#pragma once

#include <cstdint>
#include <optional>

#include "common/counters.hpp"
#include "sass/instruction.hpp"

namespace flopstat::sass {

// What one thread's execution of an instruction adds to a counter.
struct Increment {
  Counter counter;
  std::uint32_t amount;  // 0 for a shape or a type that is not known
};

// Nothing for an instruction that does no floating-point or tensor arithmetic.
std::optional<Increment> increment_of(const Instruction& instruction, unsigned architecture);

// These two are for sm_90, and follow what its counters take for `Counter::integer` and `Counter::special`.
bool is_integer_instruction(const Instruction& instruction);
bool is_special_instruction(const Instruction& instruction);

}  // namespace flopstat::sass
