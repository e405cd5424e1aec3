// Tells the code that asks for GPU work from the frameworks and runtimes that launch it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace flopstat {

// PyTorch, Triton, CuPy, JAX and their like, what they generate, and Python's own library.
bool is_framework_source(std::string_view path);
bool is_torch_compiler_source(std::string_view path);
bool is_torch_optimizer_source(std::string_view path);

// CUDA's libraries and the system's.
bool is_runtime_library(std::string_view path);
// Those of their functions that are linked into their users, and the templates of Thrust and its like.
bool is_runtime_function(std::string_view symbol);
// What nvcc puts between a kernel's host function and the runtime.
bool is_launch_stub(std::string_view symbol);

bool holds_torch_operators(std::string_view path);
// "aten::add_" for the symbol of at::_ops::add__Tensor::call.
std::optional<std::string> torch_operator(std::string_view symbol);

}  // namespace flopstat
