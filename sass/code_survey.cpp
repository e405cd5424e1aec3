#include "sass/code_survey.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "sass/refusal.hpp"

namespace flopstat::sass {
namespace {

struct Opcodes {
  unsigned first;
  unsigned last;
};

// All that compute kernels use, but for absolute jumps.
constexpr auto known = std::to_array<Opcodes>(
    {{0x001, 0x00c}, {0x00f, 0x017}, {0x019, 0x021}, {0x023, 0x02b}, {0x02d, 0x040}, {0x043, 0x048},
     {0x082, 0x084}, {0x086, 0x087}, {0x08c, 0x08c}, {0x090, 0x092}, {0x096, 0x097}, {0x099, 0x09f},
     {0x0a4, 0x0a5}, {0x0b8, 0x0bf}, {0x0ca, 0x0ca}, {0x100, 0x102}, {0x104, 0x109}, {0x110, 0x113},
     {0x118, 0x11e}, {0x141, 0x149}, {0x14d, 0x14e}, {0x150, 0x150}, {0x155, 0x158}, {0x15c, 0x15e},
     {0x160, 0x171}, {0x180, 0x1a3}, {0x1a6, 0x1ab}, {0x1ae, 0x1be}, {0x1c3, 0x1c8}, {0x1ce, 0x1ce},
     {0x1f0, 0x1f3}});

bool is_known_opcode(unsigned opcode) {
  static const std::bitset<512> all = [] {
    std::bitset<512> set;
    for (const auto [first, last] : known) {
      for (unsigned each = first; each <= last; ++each) set[each] = true;
    }
    return set;
  }();
  return all[opcode];
}

bool writes_uniform_register(const Instruction& instruction) {
  constexpr unsigned zero_register = 63;
  constexpr std::array<unsigned, 6> only_predicates = {0x084, 0x08c, 0x09c, 0x09d, 0x09e, 0x09f};
  constexpr std::array<unsigned, 6> others = {elect, syncs_exchange, s2ur, redux, cluster_barrier, ulepc};
  const unsigned opcode = instruction.opcode();
  if (instruction.bits(16, 6) == zero_register || std::ranges::count(only_predicates, opcode) > 0)
    return false;
  return (opcode >= first_uniform && opcode <= last_uniform) || std::ranges::count(others, opcode) > 0;
}

bool reads_constant(const Instruction& instruction) {
  const unsigned form = instruction.bits(9, 3);
  const unsigned opcode = instruction.opcode();
  return (form == 3 || form == 5) && (opcode < nop || opcode == ldc);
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

CodeSurvey survey(std::span<const Instruction> code) {
  CodeSurvey found;
  LoadedIntegers integers;
  for (const Instruction& instruction : code) {
    const unsigned opcode = instruction.opcode();
    if (!is_known_opcode(opcode)) throw Refusal("has the unknown instruction " + std::to_string(opcode));
    if (writes_uniform_register(instruction)) found.written_uniform_pairs[instruction.bits(17, 5)] = true;
    if (reads_constant(instruction)) found.constant_banks[instruction.bits(54, 5)] = true;
    found.resizes_registers |= opcode == usetmaxreg;
    found.has_exit_with_two_predicates |=
        opcode == sass::exit && instruction.bits(87, 4) != Instruction::always;
    found.is_steered_by_memory |= integers.follow(instruction);
  }
  return found;
}

}  // namespace flopstat::sass
