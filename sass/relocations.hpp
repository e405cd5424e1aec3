// The places in a cubin where the driver fills in an address.
#pragma once

#include <optional>

#include "sass/elf_file.hpp"

namespace flopstat::sass {

struct Relocation {
  enum Type : std::uint8_t {
    address = 0x02,     // 64 bits of data
    lower_half = 0x38,  // these two are an instruction's immediate
    upper_half = 0x39,
    callee = 0x4b,  // of an absolute call, on Hopper
  };

  std::uint64_t offset = 0;
  std::uint32_t symbol = 0;
  std::uint32_t type = 0;
  std::optional<std::int64_t> addend;

  // Of an `address`. Without an addend, it is what the place holds.
  [[nodiscard]] std::uint64_t addend_in(Bytes section) const {
    return static_cast<std::uint64_t>(addend.value_or(read<std::int64_t>(section, offset)));
  }
};

bool lists_relocations(const Section& section);
std::vector<Relocation> read_relocations(const Section& list);
// They must all be from one list.
std::vector<std::byte> write_relocations(std::span<const Relocation> relocations);

// Of the section with that index. There is one with addends, one without, or both.
std::vector<const Section*> relocation_lists(const ElfFile& module, std::size_t section);
std::vector<Relocation> relocations_of(const ElfFile& module, std::size_t section);

}  // namespace flopstat::sass
