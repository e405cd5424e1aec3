// A cubin's container: 64-bit ELF, with NVIDIA's attributes in sections of their own.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace flopstat::sass {

using Bytes = std::span<const std::byte>;

// Every function here throws std::out_of_range for a damaged file.
Bytes slice(Bytes bytes, std::size_t offset, std::size_t size);

template <class T>
T read(Bytes bytes, std::size_t offset = 0) {
  T value{};
  std::memcpy(&value, slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

template <class T>
std::vector<T> read_all(Bytes bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

struct Section {
  std::string_view name;
  Elf64_Shdr header{};
  Bytes contents;  // empty for one that takes no room in the file
};

struct Symbol {
  std::string_view name;
  Elf64_Sym entry{};

  [[nodiscard]] bool is_function() const { return ELF64_ST_TYPE(entry.st_info) == STT_FUNC; }
  [[nodiscard]] bool is_kernel() const { return is_function() && (entry.st_other & 0x10U) != 0; }
  [[nodiscard]] bool is_import() const { return is_function() && entry.st_shndx == SHN_UNDEF; }
  [[nodiscard]] bool is_managed() const { return !is_function() && (entry.st_other & 0x04U) != 0; }
};

// It points into the image that it was read from, or into what its maker keeps.
struct ElfFile {
  Elf64_Ehdr header{};
  std::vector<Section> sections;
  std::vector<Symbol> symbols;
  Bytes image;  // if it was read from one

  static ElfFile read_from(Bytes image);
  // Points into a copy of its image from now on.
  void move_to(Bytes copy);
  // Makes the contents of the symbol and string tables itself.
  [[nodiscard]] std::vector<std::byte> write() const;

  // 90 for sm_90.
  [[nodiscard]] unsigned architecture() const;
  // Null if there is none.
  [[nodiscard]] const Section* find(std::string_view name) const;
  [[nodiscard]] const Section& named(std::string_view name) const;
  [[nodiscard]] std::size_t index_of(const Section& section) const {
    return static_cast<std::size_t>(&section - sections.data());
  }
};

// A record of a .nv.info section.
struct Attribute {
  static constexpr std::uint8_t short_format = 3;
  static constexpr std::uint8_t sized_format = 4;

  enum Kind : std::uint8_t {
    parameter_bank = 0x0a,
    imports = 0x0f,
    parameter = 0x17,
    parameter_bytes = 0x19,
    exits = 0x1c,
    register_count = 0x2f,
    jump_tables = 0x34,
    system_calls = 0x46,
  };

  std::uint8_t format = sized_format;
  std::uint8_t kind = 0;
  std::uint16_t value = 0;           // of the other formats
  std::vector<std::uint32_t> words;  // of the sized format
};

std::vector<Attribute> read_attributes(Bytes section);
std::vector<std::byte> write_attributes(std::span<const Attribute> attributes);

// The call graph is lists of these, each after one whose caller is 0. The first list has the direct calls.
struct Call {
  std::uint32_t caller;
  std::uint32_t callee;
};

}  // namespace flopstat::sass
