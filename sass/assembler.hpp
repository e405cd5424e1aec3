// The instructions that probes are made of. Each stalls for as long as its result may take on Hopper, so none
// needs more care than its barriers.
#pragma once

#include <cstdint>

#include "sass/architecture.hpp"

namespace flopstat::sass::assemble {

using Field = std::uint64_t;

inline constexpr Field always = Instruction::always;
inline constexpr Field negated = 8;  // in a predicate
inline constexpr Field no_barrier = 7;
inline constexpr Field all_barriers = 63;
// Probes use barrier 0, once all have cleared.
inline constexpr Field own_barrier = 1;

struct Control {
  Field stall = 6;
  Field guard = always;
  Field waits = 0;  // a bit for each barrier
  Field write_barrier = no_barrier;
  Field read_barrier = no_barrier;
};

constexpr Instruction encode(Field low, Field high, Control control = {}) {
  // A long stall is valid only if it lets other warps go first.
  const Field keeps_turn = control.stall < 12 ? 1 : 0;
  return {low | control.guard << 12U, high | control.stall << 41U | keeps_turn << 45U |
                                          control.write_barrier << 46U | control.read_barrier << 49U |
                                          control.waits << 52U};
}

constexpr Instruction no_operation() { return encode(0x918, 0, {.stall = 1}); }

constexpr Instruction with_longest_stall(Instruction instruction) {
  instruction.high = (instruction.high & ~(Field{1} << 45U)) | Field{15} << 41U;
  return instruction;
}

constexpr Instruction jump(const Architecture& on, std::size_t from, std::size_t to, Field waits = 0) {
  const Field words = (to - from - 1) * 4;
  const Field sign = to > from ? 0 : 0x3ffff;
  const Field distance = on.number < hopper ? words << 34U : (words & 0xffU) << 16U | words >> 8U << 34U;
  return encode(0x947 | distance, 0x3800000 | sign, {.waits = waits});
}

// Ends the threads for which both predicates hold.
constexpr Instruction exit_if(Field guard, Field also = always, Field waits = 0) {
  return encode(0x94d, also << 23U, {.guard = guard, .waits = waits});
}

// On uniform registers.
constexpr Instruction clear_uniform(Field to) { return encode(0x882 | to << 16U, 0, {.stall = 2}); }
constexpr Instruction lanes_where(Field to, Field predicate) {
  return encode(0x886 | to << 16U, 0xe0100 | predicate << 23U, {.stall = 4});
}
constexpr Instruction count_bits(Field value) {
  return encode(0x2bf | value << 16U | value << 32U, 0x8000000);
}
constexpr Instruction highest_bit(Field value) {
  return encode(0x2bd | value << 16U | value << 32U, 0x80e0000, {.stall = 15});
}
constexpr Instruction decrement(const Architecture& on, Field value) {
  return encode(0x890 | value << 16U | value << 24U | Field{UINT32_MAX} << 32U, 0xfffe000 | on.uniform_zero);
}
constexpr Instruction keep_bits(const Architecture& on, Field value, Field mask) {
  return encode(0x292 | value << 16U | value << 24U | mask << 32U, 0xf8ec000 | on.uniform_zero, {.stall = 2});
}
// The pair at `sum` gains `factor` times the constant.
constexpr Instruction add_uniform_product(Field sum, Field factor, Field constant) {
  return encode(0x8a5 | sum << 16U | factor << 24U | constant << 32U, 0xf8e0000 | sum, {.stall = 4});
}

// On a thread's registers.
enum class Special : std::uint8_t { lane = 0, multiprocessor = 0x43 };

constexpr Instruction read_special(Field to, Special which, Field guard, Field waits = 0) {
  return encode(0x919 | to << 16U, static_cast<Field>(which) << 8U,
                {.stall = 2, .guard = guard, .waits = waits, .write_barrier = 0});
}
constexpr Instruction load_pointer_argument(Field to, Field offset, Field guard) {
  return encode(0xff000b82 | to << 16U | offset << 38U, 0xa00,
                {.stall = 2, .guard = guard, .write_barrier = 0});
}
constexpr Instruction set(Field to, Field constant, Field guard = always, Field waits = 0) {
  return encode(0x802 | to << 16U | constant << 32U, 0xf00, {.guard = guard, .waits = waits});
}
constexpr Instruction copy_uniform(Field to, Field from, Field guard, Field waits = 0) {
  return encode(0xc02 | to << 16U | from << 32U, 0x8000f00, {.guard = guard, .waits = waits});
}
constexpr Instruction keep_constant_bits(Field value, Field mask, Field guard, Field waits) {
  return encode(0x812 | value << 16U | value << 24U | mask << 32U, 0x78ec0ff,
                {.guard = guard, .waits = waits});
}
constexpr Instruction add_product(Field sum, Field factor, Field constant, Field guard) {
  return encode(0x825 | sum << 16U | factor << 24U | constant << 32U, 0x78e0000 | sum,
                {.stall = 8, .guard = guard});
}
constexpr Instruction differs_from_uniform(Field predicate, Field value, Field uniform, Field guard) {
  return encode(0xc0c | value << 24U | uniform << 32U, 0xbf05070 | predicate << 17U,
                {.stall = 15, .guard = guard});
}
// Adds a pair of registers to memory.
constexpr Instruction add_atomically(const Architecture& on, Field address, Field offset, Field value,
                                     Field guard) {
  const Field form = on.number == turing ? 0x114500 : 0xc10e500 | on.uniform_zero;
  return encode(0x98e | address << 24U | value << 32U | offset << 40U, form,
                {.stall = 4, .guard = guard, .read_barrier = 0});
}

}  // namespace flopstat::sass::assemble
