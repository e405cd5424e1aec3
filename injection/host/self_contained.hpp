// Library kernels that poll memory, but only for the blocks of their own launch.
#pragma once

#include <optional>
#include <string_view>

namespace flopstat {

// For libraries that are compiled into their users.
bool is_named_as_self_contained(std::string_view symbol);

// A kernel that is only ever in one of NVIDIA's closed libraries, which a program may have linked statically.
bool is_named_as_closed_library(std::string_view symbol);

// cuBLAS, cuDNN or another of NVIDIA's math libraries for one GPU.
bool is_math_library(std::string_view path);
// True if this thread is in a call to one. Nothing if its stack cannot be read now.
std::optional<bool> is_called_by_math_library();

}  // namespace flopstat
