// The lines that a function's code came from, as -lineinfo records them in .debug_line.
#pragma once

#include <cstdint>
#include <vector>

#include "common/source_map.hpp"
#include "sass/elf_file.hpp"

namespace flopstat::sass {

struct LineTable {
  static constexpr std::size_t none = SIZE_MAX;

  struct Row {
    std::size_t file = 0;
    std::uint32_t line = 0;
    std::size_t inlined_at = none;  // an earlier row
  };

  std::vector<SourceFile> files;
  std::vector<Row> rows;
  std::vector<std::size_t> row_of;  // for each instruction, or `none`

  // Of the code in the section with that index. It has no rows if the module has none for that code. Throws
  // std::out_of_range for a damaged table, or one in a form that ptxas does not write.
  static LineTable read_from(const ElfFile& module, std::size_t text);
};

}  // namespace flopstat::sass
