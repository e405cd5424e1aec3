#include "sass/arithmetic.hpp"

#include "sass/tensor_types.hpp"

namespace flopstat {
namespace {

using namespace sass;

void classify(const Instruction& instruction, unsigned architecture, CodeTraits& traits) {
  // Later architectures reuse these two for integer additions.
  if (instruction.opcode() == hmma_884 && architecture > turing) return;
  if (instruction.opcode() == hfma2_mma && architecture > hopper) return;
  switch (instruction.opcode()) {
    case hadd2:
    case hfma2:
    case hmul2:
    case hfma2_mma:
      (instruction.is_half_move() ? traits.half_moves : traits.half_arithmetic) = true;
      break;
    case hmma_884:
    case imma:
    case hmma:
    case bmma:
    case dmma:
    case qmma:
    case omma:
    case utcmma:
    case hgmma:
    case igmma:
    case bgmma:
    case qgmma:
      traits.add_tensor(tensor_types(instruction));
      traits.sums_in_fp16 |= sums_in_fp16(instruction);
      break;
    default:
      break;
  }
}

}  // namespace

CodeTraits scan_arithmetic(std::span<const Instruction> code, unsigned architecture) {
  CodeTraits traits;
  for (const Instruction& instruction : code) classify(instruction, architecture, traits);
  return traits;
}

}  // namespace flopstat
