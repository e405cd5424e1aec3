// Instructions with only the fields that the patcher reads, for code that no compiler can be made to write.
#pragma once

#include <string>
#include <vector>

#include "sass/assembler.hpp"
#include "sass/refusal.hpp"

namespace flopstat::sass {

using Code = std::vector<Instruction>;

inline Instruction plain(Opcode opcode, assemble::Field guard = assemble::always) {
  return assemble::encode(opcode, 0, {.guard = guard});
}

inline const Architecture& sm_90() { return Architecture::of(hopper); }

inline Instruction jump(std::size_t from, std::size_t to) { return assemble::jump(sm_90(), from, to); }

inline Instruction call(std::size_t from, std::size_t to) {
  Instruction instruction = jump(from, to);
  instruction.low ^= bra ^ call_rel;
  return instruction;
}

template <class Step>
std::string refusal_of(const Step& step) {
  try {
    step();
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return "no refusal";
}

}  // namespace flopstat::sass
