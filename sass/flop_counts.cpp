#include "sass/flop_counts.hpp"

#include <algorithm>
#include <array>

namespace flopstat::sass {
namespace {

template <std::size_t size>
std::uint32_t look_up(const std::array<std::uint32_t, size>& table, unsigned index) {
  return index < size ? table.at(index) : 0;
}

// A warp shares a product of two operations for each of M x N x K. A sparse one counts as its dense shape.
constexpr std::uint32_t mma(std::uint32_t m, std::uint32_t k) { return 2 * m * 8 * k / 32; }

Increment float_product(unsigned type, std::uint32_t amount) {
  constexpr std::array types = {Counter::tensor_fp16, Counter::tensor_bf16, Counter::tensor_tf32};
  return type < types.size() ? Increment{types.at(type), amount} : Increment{types[0], 0};
}

Increment integer_product(const Instruction& from) {
  constexpr unsigned both_have_4_bits = 3;
  const unsigned types = from.bits(83, 2);
  const std::uint32_t amount = look_up(
      std::array{mma(8, 16), 0U, mma(8, 32), mma(8, 64), mma(16, 16), mma(16, 32), mma(16, 64), mma(16, 128)},
      from.bits(75, 1) + (2 * from.bits(85, 2)));
  if (types == both_have_4_bits) return {Counter::tensor_int4, amount};
  return {Counter::tensor_int8, types == 0 ? amount : 0};
}

Increment byte_product(const Instruction& from) {
  constexpr unsigned with_scales = 2;
  if (from.bits(82, 4) != 0) return {Counter::tensor_fp8, 0};  // narrower values, each in a byte
  const unsigned shape = from.bits(9, 3) == with_scales ? 1 + from.bits(80, 1) : from.bits(75, 2);
  return {Counter::tensor_fp8, look_up(std::array{mma(16, 16), mma(16, 32), mma(16, 64)}, shape)};
}

Increment warp_product(const Instruction& from) {
  switch (from.opcode()) {
    case hmma:
      return float_product(from.bits(82, 2),
                           look_up(std::array{mma(16, 8), mma(16, 16), mma(16, 4), mma(16, 32)},
                                   from.bits(75, 1) + (2 * from.bits(78, 1))));
    case imma:
      return integer_product(from);
    case qmma:
      return byte_product(from);
    case omma:
      return {Counter::tensor_fp4, mma(16, 64) << from.bits(80, 1)};
    case bmma:
      return {Counter::tensor_int1,
              look_up(std::array{mma(8, 128), mma(16, 128), mma(16, 256)}, from.bits(75, 2))};
    default:
      return {Counter::tensor_fp64,
              look_up(std::array{mma(8, 4), mma(16, 4), mma(16, 8), mma(16, 16)}, from.bits(76, 2))};
  }
}

// Four warps share a product with 64 rows, which leaves N x K operations to each thread.
Increment warpgroup_product(const Instruction& from) {
  const std::uint32_t columns = 8 * (from.bits(53, 5) + 1);
  const std::uint32_t sparsity = 1 + from.bits(73, 1);
  // Integer products have only every second width beyond 32.
  const auto integer_columns = [](unsigned index) { return index < 4 ? 8 * (index + 1) : 16 * (index - 1); };
  switch (from.opcode()) {
    case hgmma:
      return float_product(from.bits(76, 2),
                           columns * look_up(std::array<std::uint32_t, 3>{16, 8, 32}, from.bits(58, 2)));
    case qgmma:
      return {Counter::tensor_fp8, columns * 32 * sparsity};
    case igmma:
      return {Counter::tensor_int8, integer_columns(from.bits(53, 6) / 3) * 32 * sparsity};
    default:
      return {Counter::tensor_int1, integer_columns(from.bits(53, 5)) * 256};
  }
}

std::optional<Increment> atomic_addition(const Instruction& from) {
  if (from.bits(88, 2) != 0) return std::nullopt;  // a minimum or a maximum
  const unsigned type = from.bits(73, 4);
  if (type == 15) return Increment{Counter::atomic_fp64, 1};
  if (type >= 9) return Increment{Counter::atomic_fp32, 1U << (type % 3)};
  return Increment{Counter::atomic_fp16, type < 6 ? 2U << (type % 3) : 0};
}

// Before Hopper, they share their opcodes with the integers'.
std::optional<Increment> older_atomic_addition(const Instruction& from) {
  if (from.bits(87, from.opcode() == red ? 3 : 4) != 0) return std::nullopt;
  switch (from.bits(73, 3)) {
    case 3:
      return Increment{Counter::atomic_fp32, 1};
    case 4:
      return Increment{Counter::atomic_fp16, 2};
    case 6:
      return Increment{Counter::atomic_fp64, 1};
    default:
      return std::nullopt;
  }
}

}  // namespace

// The counters leave out BREV, BMSK, VABSDIFF and BMMA.
bool is_integer_instruction(const Instruction& instruction) {
  constexpr auto opcodes =
      std::to_array<unsigned>({isetp, vimnmx3,   iadd3, lea,  lop3, iabs, shf,       sgxt,   imad, imad_wide,
                               idp,   imad_high, viadd, imma, i2i,  i2ip, viaddmnmx, vimnmx, flo,  popc});
  return std::ranges::count(opcodes, instruction.opcode()) > 0;
}

// These opcodes are those of one pipe: bit counts, conversions and MUFU.
bool is_special_instruction(const Instruction& instruction) {
  return instruction.opcode() >= flo && instruction.opcode() <= last_conversion;
}

std::optional<Increment> increment_of(const Instruction& instruction, unsigned architecture) {
  // sm_120 gives these opcodes to integer instructions.
  const auto packed = [&](Counter counter) {
    return architecture < 120 ? std::optional(Increment{counter, 1}) : std::nullopt;
  };
  const auto half = [&](Counter counter) {
    return instruction.is_half_move() ? std::nullopt : std::optional(Increment{counter, 1});
  };
  switch (instruction.opcode()) {
    case fadd:
      return Increment{Counter::fadd, 1};
    case fmul:
      return Increment{Counter::fmul, 1};
    case ffma:
      return Increment{Counter::ffma, 1};
    case dadd:
      return Increment{Counter::dadd, 1};
    case dmul:
      return Increment{Counter::dmul, 1};
    case dfma:
      return Increment{Counter::dfma, 1};
    case hadd2:
      return half(Counter::hadd);
    case hmul2:
      return half(Counter::hmul);
    case hfma2:
      return half(Counter::hfma);
    case hfma2_mma:
      return architecture <= hopper ? half(Counter::hfma) : std::nullopt;
    case fadd2:
      return packed(Counter::fadd2);
    case fmul2:
      return packed(Counter::fmul2);
    case ffma2:
      return packed(Counter::ffma2);
    case hmma:
    case imma:
    case bmma:
    case dmma:
    case qmma:
    case omma:
      return warp_product(instruction);
    case hgmma:
    case igmma:
    case bgmma:
    case qgmma:
      return warpgroup_product(instruction);
    case atom_float:
    case atomg_float:
    case redg_float:
      return atomic_addition(instruction);
    case atom:
    case atomg:
    case red:
      return architecture < hopper ? older_atomic_addition(instruction) : std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace flopstat::sass
