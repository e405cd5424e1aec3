#pragma once

#include <bitset>
#include <span>

#include "sass/architecture.hpp"

namespace flopstat::sass {

// What the patcher must know about a kernel's code.
struct CodeSurvey {
  std::bitset<32> written_uniform_pairs;  // of the first 64 registers
  std::bitset<32> constant_banks;
  bool points_to_constants = false;  // it takes the address of a __constant__ variable
  bool resizes_registers = false;
  bool has_exit_with_two_predicates = false;
  // It compares integers that it has loaded, so like launches may do very different work. This is a guess,
  // which only chooses how many launches are probed.
  bool is_steered_by_memory = false;
};

// Throws Refusal if it does not know an instruction.
CodeSurvey survey(std::span<const Instruction> code, const Architecture& architecture);

}  // namespace flopstat::sass
