// NVIDIA does not document these encodings. They were read off nvdisasm's output, and
// tests/unit/machine_code_test.cpp checks them on code compiled for each architecture.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace flopstat::sass {

inline constexpr unsigned turing = 75;
inline constexpr unsigned hopper = 90;
inline constexpr unsigned blackwell = 100;
inline constexpr unsigned newest_known = 121;

// `architecture` is 90 for sm_90.
inline bool is_known(unsigned architecture) { return architecture >= turing && architecture <= newest_known; }

enum Opcode : std::uint16_t {
  mov = 0x002,
  cs2r = 0x005,
  vote = 0x006,
  sel = 0x007,
  fsetp = 0x00b,
  isetp = 0x00c,
  vimnmx3 = 0x00f,
  iadd3 = 0x010,
  lea = 0x011,
  lop3 = 0x012,
  iabs = 0x013,
  imnmx = 0x017,
  shf = 0x019,
  sgxt = 0x01a,
  plop3 = 0x01c,
  fmul = 0x020,
  fadd = 0x021,
  ffma = 0x023,
  imad = 0x024,
  imad_wide = 0x025,
  idp = 0x026,
  imad_high = 0x027,
  dmul = 0x028,
  dadd = 0x029,
  dfma = 0x02b,
  elect = 0x02f,
  hadd2 = 0x030,
  hfma2 = 0x031,
  hmul2 = 0x032,
  hfma2_mma = 0x035,
  hmma_884 = 0x036,
  viadd = 0x036,  // from Hopper on
  imma = 0x037,
  i2i = 0x038,
  i2ip = 0x039,
  ldsm = 0x03b,
  hmma = 0x03c,
  bmma = 0x03d,
  dmma = 0x03f,
  stsm = 0x044,
  viaddmnmx = 0x046,
  vimnmx = 0x048,
  ffma2 = 0x049,  // these three on sm_100 and sm_103
  fmul2 = 0x04a,
  fadd2 = 0x04b,
  ui2f = 0x05a,
  qmma = 0x07a,
  omma = 0x07f,
  first_uniform = 0x080,
  umov = 0x082,
  uiadd3 = 0x090,
  uldc = 0x0b9,
  r2ur = 0x0ca,
  last_uniform = 0x0ff,
  flo = 0x100,
  f2i = 0x105,
  i2f = 0x106,
  mufu = 0x108,
  popc = 0x109,
  last_conversion = 0x113,
  nop = 0x118,
  s2r = 0x119,
  bar = 0x11d,
  first_control = 0x141,
  call_abs = 0x143,
  call_rel = 0x144,
  bssy = 0x145,
  yield = 0x146,
  bra = 0x147,
  brx = 0x149,
  jmp = 0x14a,
  jmx = 0x14c,
  exit = 0x14d,
  ret = 0x150,
  brxu = 0x158,
  jmxu = 0x159,
  last_control = 0x15d,
  ldg_wide = 0x17e,
  stg_wide = 0x17f,
  ld = 0x180,
  ldg = 0x181,
  ldc = 0x182,
  ldl = 0x183,
  lds = 0x184,
  st = 0x185,
  stg = 0x186,
  stl = 0x187,
  sts = 0x188,
  atom = 0x18a,
  atom_cas = 0x18b,
  red = 0x18e,
  cctl = 0x18f,
  membar = 0x192,
  first_surface = 0x193,
  atom_float = 0x1a2,
  atomg_float = 0x1a3,
  redg_float = 0x1a6,
  atomg = 0x1a8,
  atomg_cas = 0x1a9,
  ldcu = 0x1ac,
  ldgsts = 0x1ae,
  syncs_exchange = 0x1b2,
  stas = 0x1bd,
  redas = 0x1be,
  s2ur = 0x1c3,
  redux = 0x1c4,
  warpgroup = 0x1c5,
  cluster_barrier = 0x1c7,
  usetmaxreg = 0x1c8,
  ulepc = 0x1ce,
  utcmma = 0x1ea,
  hgmma = 0x1f0,
  igmma = 0x1f1,
  bgmma = 0x1f2,
  qgmma = 0x1f3,
};

struct Instruction {
  static constexpr unsigned always = 7;  // the predicate that is true

  std::uint64_t low;
  std::uint64_t high;

  // A field that lies within one of the two words.
  [[nodiscard]] unsigned bits(unsigned first, unsigned count) const {
    return static_cast<unsigned>((first < 64 ? low >> first : high >> (first - 64)) & ((1U << count) - 1));
  }
  [[nodiscard]] unsigned opcode() const { return low & 0x1ffU; }
  // The three bits above the opcode choose between register, constant and immediate operands.
  [[nodiscard]] bool has_immediate() const { return (low >> 9U & 7U) == 4; }
  [[nodiscard]] std::uint32_t immediate() const { return static_cast<std::uint32_t>(low >> 32U); }
  [[nodiscard]] unsigned destination() const { return low >> 16U & 0xffU; }
  [[nodiscard]] unsigned first_operand() const { return low >> 24U & 0xffU; }
  [[nodiscard]] bool has_three_registers() const { return (low >> 9U & 7U) == 1; }
  [[nodiscard]] unsigned second_operand() const { return low >> 32U & 0xffU; }
  [[nodiscard]] unsigned third_operand() const { return high & 0xffU; }
  [[nodiscard]] unsigned guard() const { return low >> 12U & 0xfU; }
  [[nodiscard]] bool is_guarded() const { return guard() != always; }
  [[nodiscard]] bool is_call() const { return opcode() == call_abs || opcode() == call_rel; }
  [[nodiscard]] bool may_move_control() const {
    return opcode() >= first_control && opcode() <= last_control && opcode() != bssy && opcode() != yield;
  }
  // Of an integer instruction.
  [[nodiscard]] bool sets_predicate() const { return (high >> 17U & 7U) != always; }
  // After Hopper, these have 64-bit forms.
  [[nodiscard]] bool may_be_wide() const {
    return opcode() == mov || opcode() == sel || (opcode() == isetp && (high >> 16U & 1U) != 0) ||
           opcode() == hfma2_mma;
  }
  // Of a load or a store.
  [[nodiscard]] unsigned registers_moved() const {
    constexpr unsigned one_word = 4;
    const unsigned size = high >> 9U & 7U;
    return size <= one_word ? 1 : 1U << (size - one_word);
  }
  // Of half-precision arithmetic: it only loads a constant, or widens a value to FP32.
  [[nodiscard]] bool is_half_move() const {
    return first_operand() == 0xffU || (opcode() == hadd2 && bits(78, 1) != 0);
  }
  [[nodiscard]] unsigned memory_order() const { return high >> 13U & 0xfU; }
  // Of a fence: MEMBAR.ALL.CTA.
  [[nodiscard]] bool orders_only_its_block() const { return (high >> 12U & 0xfU) == 8; }
  [[nodiscard]] unsigned truth_table() const { return high >> 8U & 0xffU; }

  // Of a branch, return or exit: it has no predicate, and does not depend on the warp's divergence.
  [[nodiscard]] bool is_unconditional() const {
    return has_immediate() && !is_guarded() && (high >> 23U & 0xfU) == always && (low >> 32U & 3U) == 0;
  }
  // Of a relative branch or call: how many instructions its target lies past the next one.
  [[nodiscard]] std::int64_t distance(unsigned architecture) const {
    const auto upper = static_cast<std::int64_t>(high << 46U | low >> 34U << 16U) >> 16;
    const std::int64_t words = architecture < hopper ? upper : (upper * 256) + destination();
    return words / 4;
  }
};

inline std::vector<Instruction> decode(std::span<const std::byte> text) {
  std::vector<Instruction> code(text.size() / sizeof(Instruction));
  if (!code.empty()) std::memcpy(code.data(), text.data(), code.size() * sizeof(Instruction));
  return code;
}

}  // namespace flopstat::sass
