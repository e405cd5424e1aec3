#pragma once

#include <map>
#include <set>
#include <string>

#include "sass/elf_file.hpp"

namespace flopstat::sass {

// A part of a module, made into a cubin of its own. Loading a whole module again would take as much time and
// memory as it did the first time. Sections and symbols are given by their indices in the module.
struct CubinExtract {
  const ElfFile& module;
  std::uint32_t kernel;  // its symbol
  std::string new_name;
  std::map<std::size_t, std::vector<std::byte>> sections;  // with their new contents
  std::set<std::uint32_t> imports;                         // of the module's undefined functions
  unsigned registers = 0;
  std::map<std::uint32_t, std::uint64_t> variables{};  // from `keep_variable`, with their new offsets

  // Returns the contents, to be changed.
  std::vector<std::byte>& keep(const Section& section);
  // Keeps it alone of its section, which with -rdc has the whole program's. Call it once for each.
  void keep_variable(std::uint32_t symbol);
  // Only such variables of it are kept.
  [[nodiscard]] bool is_in_part(std::size_t section) const;
  // Renumbers every reference to a section or a symbol. Throws std::out_of_range if one was left out.
  [[nodiscard]] std::vector<std::byte> write() const;
};

}  // namespace flopstat::sass
