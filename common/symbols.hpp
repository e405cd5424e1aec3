// The names of kernels, as reports show them and as --kernel matches them.
#pragma once

#include <string>
#include <string_view>

#include "common/settings.hpp"

namespace flopstat {

// Without the return type: "matmul<32>(float*)".
std::string demangle(const std::string& symbol);
std::string without_parameters(const std::string& name);
bool matches_kernel(const Pattern& pattern, const std::string& symbol);

// NCCL's and NVSHMEM's kernels and device functions, which wait for other processes.
bool is_communication(std::string_view symbol);

// Kernels of cuBLAS's and cuDNN's that only prepare a product's operands, or finish its result.
bool is_library_helper(std::string_view symbol);

void erase_all(std::string& text, std::string_view unwanted);

}  // namespace flopstat
