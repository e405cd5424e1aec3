#include "common/kernel_roles.hpp"

#include <algorithm>
#include <initializer_list>

namespace flopstat {
namespace {

bool has_any(std::string_view symbol, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return symbol.find(part) != std::string_view::npos; });
}

}  // namespace

bool is_optimizer(std::string_view symbol) {
  // "adam" alone is part of "hadamard".
  return has_any(symbol,
                 {"multi_tensor_apply", "Adam", "adamw", "adam_", "_adam", "ptimizer", "sgd_", "_sgd"});
}

bool is_token_choice(std::string_view symbol) {
  return has_any(symbol, {"ArgMaxOps", "sampleMultinomial", "SamplingFrom"});
}

bool is_elementwise(std::string_view symbol) {
  // CuPy names them as in cupy_add__float32_float32_float32.
  return (has_any(symbol, {"elementwise_kernel"}) && !has_any(symbol, {"FillFunctor"})) ||
         (symbol.starts_with("cupy_") && has_any(symbol, {"__"}));
}

// The others are SGD's, or clip and scale the gradients.
bool is_foreach_update(std::string_view symbol) {
  return has_any(symbol, {"multi_tensor_apply"}) &&
         has_any(symbol, {"PointwiseOp", "LerpFunctor", "Sqrt", "BinaryOpScalarFunctor",
                          "BinaryOpScalarListFunctor"});
}

bool is_from_a_framework(std::string_view symbol) {
  return has_any(symbol, {"2at6native", "at_cuda_detail", "pytorch_flash", "cudnn", "cublas", "nvjet", "xmma",
                          "N3cub", "N6thrust", "cupy_", "triton_poi_", "triton_per_", "triton_red_"});
}

}  // namespace flopstat
