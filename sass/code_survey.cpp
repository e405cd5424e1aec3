#include "sass/code_survey.hpp"

#include <string>

#include "sass/refusal.hpp"

namespace flopstat::sass {
namespace {

void add_written_pairs(const Instruction& instruction, const Architecture& architecture,
                       std::bitset<32>& pairs) {
  const unsigned first = instruction.destination() & architecture.uniform_zero;
  if (!architecture.uniform_writers[instruction.opcode()] || first == architecture.uniform_zero) return;
  const unsigned count = instruction.opcode() == ldcu ? instruction.registers_moved() : 1;
  for (unsigned pair = first / 2; 2 * pair < first + count && pair < pairs.size(); ++pair) pairs[pair] = true;
}

bool reads_constant(const Instruction& instruction) {
  const unsigned form = instruction.bits(9, 3);
  const unsigned opcode = instruction.opcode();
  return (form == 3 || form == 5) &&
         (opcode < nop || opcode == ldc || opcode == ldcu || instruction.is_call());
}

// In bytes.
unsigned constant_offset(const Instruction& instruction) {
  return instruction.opcode() == ldcu ? instruction.bits(37, 17) : instruction.bits(38, 16);
}

// Indices and lengths meet small constants.
bool works_on_float_bits(const Instruction& instruction) {
  constexpr std::int32_t large = 1 << 16;
  const auto constant = static_cast<std::int32_t>(instruction.immediate());
  return instruction.has_immediate() && (constant >= large || constant <= -large);
}

// Follows loaded values down the code as it lies, through integer instructions alone: floating-point
// comparisons mostly guard a rare slow path.
class LoadedIntegers {
 public:
  // True if the instruction can turn one into a predicate.
  bool follow(const Instruction& instruction) {
    const unsigned opcode = instruction.opcode();
    const unsigned to = instruction.destination();
    const bool second_is_loaded = instruction.has_three_registers() && loaded_[instruction.second_operand()];
    const bool first_is_loaded = loaded_[instruction.first_operand()];
    const bool uses = (first_is_loaded || second_is_loaded) && !works_on_float_bits(instruction);
    if (opcode == isetp || opcode == r2ur) return uses;
    if (opcode == ldg || opcode == ld || opcode == atomg || opcode == atom) {
      constexpr unsigned word = 4;
      const unsigned size = instruction.bits(73, 3);
      for (unsigned more = 0; more < instruction.registers_moved(); ++more) mark(to + more, size >= word);
    } else if (opcode == call_abs && instruction.has_immediate()) {
      // With -rdc the callee lies elsewhere, and may return what it loads. An assertion calls by register.
      for (const unsigned result : {4U, 5U}) mark(result, true);
    } else if (opcode == mov) {
      mark(to, second_is_loaded);
    } else if (opcode == iadd3 || opcode == imad || opcode == imad_wide || opcode == lea) {
      mark(to, uses || (loaded_[instruction.third_operand()] && !works_on_float_bits(instruction)));
    } else if (opcode == viadd || opcode == vimnmx || opcode == sel) {
      mark(to, uses);
    } else if (opcode != fsetp && (opcode < first_uniform || (opcode > last_uniform && opcode < bar) ||
                                   (opcode >= ldc && opcode <= lds))) {
      mark(to, false);
    }
    return false;
  }

 private:
  void mark(unsigned index, bool loaded) {
    constexpr unsigned zero_register = 255;
    if (index < zero_register) loaded_[index] = loaded;
  }

  std::bitset<256> loaded_;
};

}  // namespace

CodeSurvey survey(std::span<const Instruction> code, const Architecture& architecture) {
  CodeSurvey found;
  LoadedIntegers integers;
  for (const Instruction& instruction : code) {
    const unsigned opcode = instruction.opcode();
    if (!architecture.opcodes[opcode]) throw Refusal("has the unknown instruction " + std::to_string(opcode));
    add_written_pairs(instruction, architecture, found.written_uniform_pairs);
    if (reads_constant(instruction)) {
      const unsigned bank = instruction.bits(54, 5);
      found.constant_banks[bank] = true;
      found.points_to_constants |=
          bank == 0 && constant_offset(instruction) - architecture.constants_base < sizeof(std::uint64_t);
    }
    found.resizes_registers |= opcode == usetmaxreg;
    found.has_exit_with_two_predicates |=
        opcode == sass::exit && instruction.bits(87, 4) != Instruction::always;
    found.is_steered_by_memory |= integers.follow(instruction);
  }
  return found;
}

}  // namespace flopstat::sass
