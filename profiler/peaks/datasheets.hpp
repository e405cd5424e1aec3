#pragma once

#include <optional>
#include <string_view>

namespace flopstat {

// The maker's dense figure, in operations or bytes a second, for the GPU that CUDA gives this name. `figure`
// is the name of a precision, "bf16" or "dram".
// Nothing unless docs/internals/datasheets.md has a source for it.
std::optional<double> datasheet(std::string_view gpu_name, std::string_view figure);

}  // namespace flopstat
