#include "stacks/library_code.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "host/self_contained.hpp"

namespace flopstat {
namespace {

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

template <std::size_t size>
bool starts_with_any(std::string_view text, const std::array<const char*, size>& starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return text.starts_with(start); });
}

std::string_view file_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// The struct is named for the operator and its overload, with an underscore between.
std::string_view without_overload(std::string_view name) {
  if (name.starts_with("__")) return name.substr(0, name.find("__", 2) + 2);
  for (const std::string_view whole : {"unique_dim", "affine_grid_generator"}) {
    if (name == whole) return name;
  }
  if (const std::size_t in_place = name.find("__", 1); in_place != std::string_view::npos)
    return name.substr(0, in_place + 1);
  const auto* const type = std::ranges::adjacent_find(
      name, [](char first, char second) { return first == '_' && std::isupper(second) != 0; });
  name = {name.begin(), type};
  constexpr std::array overloads = {"_out",    "_grad_input", "_output",     "_generator", "_dtype",
                                    "_stable", "_values",     "_correction", "_dims",      "_dim",
                                    "_int",    "_vec",        "_src",        "_value",     "_self",
                                    "_two",    "_step",       "_start",      "_low",       "_tensor_lr"};
  for (const std::string_view overload : overloads) {
    if (name.ends_with(overload)) name.remove_suffix(overload.size());
  }
  return name;
}

}  // namespace

bool is_framework_source(std::string_view path) {
  constexpr std::array frameworks = {"torch/",      "triton/",  "cupy/",     "cupyx/",      "jax/",
                                     "jaxlib/",     "numba/",   "numpy/",    "numba_cuda/", "cuda/",
                                     "tensorflow/", "IPython/", "ipykernel", "tornado/",    "traitlets/",
                                     "_pytest/",    "pluggy/",  "flopstat/"};
  constexpr std::array generated = {"<frozen ", "<shim>", "<eval_with_key>"};
  constexpr std::string_view installed = "-packages/";
  if (const std::size_t at = path.rfind(installed); at != std::string_view::npos)
    return starts_with_any(path.substr(at + installed.size()), frameworks);
  return starts_with_any(path, generated) || has(path, "/lib/python3.") || has(path, "/lib64/python3.") ||
         has(path, "/torchinductor_") || has(path, "/torch/nn/") || is_torch_compiler_source(path) ||
         is_torch_optimizer_source(path);
}

bool is_torch_compiler_source(std::string_view path) {
  return has(path, "/torch/_inductor/") || has(path, "/torch/_functorch/_aot_autograd/");
}

bool is_torch_optimizer_source(std::string_view path) { return has(path, "/torch/optim/"); }

bool is_runtime_library(std::string_view path) {
  constexpr std::array files = {
      "libcuda.", "libcudart",   "libcudafor", "libcudadevice", "libcupti",   "libcheckpoint", "libnv",
      "libnccl",  "libflopstat", "libc.so",    "libc-",         "libpthread", "libstdc++",     "ld-linux",
      "libffi",   "libgomp",     "libomp.",    "libomptarget",  "libiomp",    "libacchost",    "libaccdevice",
      "libtorch", "libc10",      "libkokkos",  "libpython",     "libcublas"};
  return starts_with_any(file_of(path), files) || is_math_library(path);
}

bool is_runtime_function(std::string_view symbol) {
  constexpr std::array functions = {"cudaLaunch", "cudaGraphLaunch", "__cuda",   "libcudart_static", "cublas",
                                    "cufft",      "cudnn",           "cusparse", "cusolver",         "__pgi_",
                                    "__nv",       "__kmpc",          "__tgt",    "_start",           "_ZSt",
                                    "_ZNSt",      "_ZNKSt"};
  constexpr std::array spaces = {"6thrust", "3cub",    "6Kokkos", "4RAJA", "7cutlass",
                                 "4cuda",   "6cudart", "2at",     "3c10",  "5torch"};
  return starts_with_any(symbol, functions) ||
         (symbol.starts_with("_ZN") &&
          starts_with_any(symbol.substr(symbol.starts_with("_ZNK") ? 4 : 3), spaces));
}

bool is_launch_stub(std::string_view symbol) {
  return has(symbol, "__device_stub_") || has(symbol, "cudaLaunchKernel") ||
         has(symbol, "cudaLaunchCooperativeKernel");
}

bool holds_torch_operators(std::string_view path) { return file_of(path) == "libtorch_cpu.so"; }

std::optional<std::string> torch_operator(std::string_view symbol) {
  constexpr std::string_view space = "_ZN2at4_ops";
  if (!symbol.starts_with(space)) return std::nullopt;
  std::size_t length = 0;
  const char* name = std::from_chars(symbol.begin() + space.size(), symbol.end(), length).ptr;
  return "aten::" + std::string(without_overload(std::string_view(name, symbol.end()).substr(0, length)));
}

}  // namespace flopstat
