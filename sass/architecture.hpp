// What the patcher knows of each generation's machine code.
#pragma once

#include <bitset>
#include <cstdint>

#include "sass/instruction.hpp"

namespace flopstat::sass {

struct Architecture {
  unsigned number = 0;                // 90 for sm_90
  std::uint32_t arguments_start = 0;  // in constant bank 0
  std::uint32_t constants_base = 0;   // the place there with the address of bank 3
  unsigned uniform_zero = 0;          // the register's number, which has every bit of its field set
  std::bitset<512> opcodes;           // those that a probed kernel may have
  std::bitset<512> uniform_writers;   // those whose result may be in a uniform register

  // Throws Refusal if there is no table for it.
  static const Architecture& of(unsigned number);

  // Probes have been tried on no other. There they take only the form that the self-check covers, and assume
  // the longest latencies.
  [[nodiscard]] bool is_proven() const { return number == hopper; }
};

}  // namespace flopstat::sass
