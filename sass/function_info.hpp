#pragma once

#include <vector>

#include "sass/elf_file.hpp"
#include "sass/probe_sites.hpp"

namespace flopstat::sass {

// What a function's attributes tell the patcher. Only a kernel has arguments here.
struct FunctionInfo {
  std::vector<Attribute> attributes;
  std::uint32_t arguments_start = 0;  // in constant bank 0
  std::vector<std::size_t> argument_offsets;
  std::uint32_t argument_bytes = 0;
  std::vector<std::uint32_t> imports;  // their symbols
  Places jump_targets;
  Places system_calls;
  Places pinned;  // the driver is told of these instructions, and may change them

  // Throws Refusal if it does not know an attribute.
  static FunctionInfo read_from(Bytes section, const Architecture& architecture);

  // Of a pointer after the kernel's own arguments.
  [[nodiscard]] std::uint32_t extra_argument_offset() const { return (argument_bytes + 7) / 8 * 8; }
  // `bank_symbol` is that of the kernel's constant bank 0.
  void add_pointer_argument(std::uint32_t bank_symbol);
  // The section for a copy with this code.
  [[nodiscard]] std::vector<std::byte> for_copy(std::span<const Instruction> code) const;
};

}  // namespace flopstat::sass
