#pragma once

#include <string_view>
#include <vector>

#include "sass/code_traits.hpp"
#include "sass/elf_file.hpp"

namespace flopstat {

struct CubinKernel {
  std::string_view symbol;  // points into the cubin
  CodeTraits traits;
};

struct Cubin {
  std::vector<CubinKernel> kernels;
  bool has_managed_variables = false;
};

// Throws std::out_of_range for a damaged file.
Cubin read_cubin(const sass::ElfFile& elf);

}  // namespace flopstat
