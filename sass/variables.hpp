// A copy of a kernel must work on the original's variables.
#pragma once

#include <functional>
#include <optional>

#include "sass/cubin_extract.hpp"

namespace flopstat::sass {

// The address of a __device__ variable in the original's module.
using AddressOf = std::function<std::optional<std::uint64_t>(const std::string& variable)>;

// Code finds a variable through an address in bank 4 or, with -rdc, in its own instructions. This keeps such
// a section with the original's addresses, and what the driver must still fill in. Throws Refusal.
void share_variables(CubinExtract& extract, const Section& section, const AddressOf& address_of);

// Keeps bank 3, and returns its __constant__ variables.
std::vector<std::string> keep_constants(CubinExtract& extract);

}  // namespace flopstat::sass
