#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "sass/code_traits.hpp"

namespace flopstat {

struct CubinKernel {
  std::string_view symbol;  // points into the cubin
  CodeTraits traits;
};

struct Cubin {
  std::vector<CubinKernel> kernels;
  bool has_managed_variables = false;
};

// Throws std::out_of_range if the image is not a whole 64-bit ELF file.
Cubin read_cubin(std::span<const std::byte> image);

}  // namespace flopstat
