#include "sass/tensor_types.hpp"

#include <array>

namespace flopstat::sass {

using enum Precision;

PrecisionSet tensor_types(const Instruction& instruction) {
  constexpr std::array floats = {set_of(tensor_fp16), set_of(tensor_bf16), set_of(tensor_tf32),
                                 any_precision};
  constexpr std::array tcgen05_kinds = {set_of(tensor_fp16, tensor_bf16, tensor_tf32), set_of(tensor_int8),
                                        any_precision, set_of(tensor_fp8)};
  switch (instruction.opcode()) {
    case hmma:
      return floats.at(instruction.bits(82, 2));
    case imma:
      return set_of(instruction.bits(83, 2) == 0 ? tensor_int8 : tensor_int4);
    case bmma:
      return set_of(tensor_int1);
    case dmma:
      return set_of(tensor_fp64);
    case qmma:
      return set_of(tensor_fp8);
    case omma:
      return set_of(tensor_fp4);
    case utcmma:
      if (instruction.bits(63, 1) != 0) return set_of(tensor_fp4);
      return tcgen05_kinds.at(instruction.bits(72, 2));
    default:
      return any_precision;
  }
}

bool sums_in_fp16(const Instruction& instruction) {
  constexpr unsigned block_scaled_form = 2;
  if (instruction.opcode() == hmma) return instruction.bits(76, 1) == 0;
  return instruction.opcode() == qmma &&
         (instruction.bits(77, 1) == 0 || instruction.bits(9, 3) == block_scaled_form);
}

}  // namespace flopstat::sass
