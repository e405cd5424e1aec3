#include "counting/calls/blas.hpp"

#include <algorithm>

namespace flopstat::calls {
namespace {

constexpr int side_left = 0;

const DataType* operand_type(const Arguments& arguments) {
  for (const std::string_view parameter : {"Atype", "xType"}) {
    if (arguments.has(parameter)) return arguments.type(parameter);
  }
  return arguments.type("dataTypeA");
}

// Only cuBLAS's own handles have a math mode.
bool handle_allows_tf32(const Arguments& arguments) {
  constexpr int tensor_op = 1;
  constexpr int tf32 = 3;
  constexpr int mode_bits = 3;
  int mode = 0;
  return arguments.has("handle") && arguments.ask(get_math_mode, arguments.pointer("handle"), &mode) &&
         ((mode & mode_bits) == tf32 || (mode & mode_bits) == tensor_op);  // NOLINT(hicpp-signed-bitwise)
}

}  // namespace

Problem gemm(const Sizes& sizes) {
  const auto [m, n, k, left] = sizes;
  return {2 * m * n * k, (m + n) * k, m * n};
}

Problem getrf(const Sizes& sizes) {
  const double rows = sizes.m > 0 ? sizes.m : sizes.n;
  const auto [shorter, longer] = std::minmax(rows, sizes.n);
  return {shorter * shorter * (longer - (shorter / 3)), shorter * longer, shorter * longer};
}

Problem geqrf(const Sizes& sizes) {
  Problem problem = getrf(sizes);
  problem.flop *= 2;
  return problem;
}

Problem solve(const Sizes& sizes) {
  const auto [m, n, k, left] = sizes;
  return {2 * n * n * k, (n * n / 2) + (n * k), n * k};
}

Precision product_precision(const DataType& type, int compute_type, bool handle_allows_tf32) {
  constexpr int pedantic = 69;
  constexpr int fast_fp16 = 74;
  constexpr int fast_bf16 = 75;
  constexpr int fast_tf32 = 77;
  if (type.in_products != Precision::tensor_tf32) return type.in_products;
  if (compute_type == fast_fp16) return Precision::tensor_fp16;
  if (compute_type == fast_bf16) return Precision::tensor_bf16;
  return type.product_precision(compute_type == fast_tf32 ||
                                (handle_allows_tf32 && compute_type != pedantic));
}

Precision product_precision(const Arguments& arguments, const DataType& type) {
  return product_precision(type, arguments.code("computeType"),
                           type.in_products == Precision::tensor_tf32 && handle_allows_tf32(arguments));
}

std::optional<Call> describe_blas(const Arguments& arguments, Formula formula, Pipe pipe) {
  const DataType* type = operand_type(arguments);
  if (type == nullptr) return std::nullopt;
  const DataType* result = arguments.has("Ctype") ? arguments.type("Ctype") : type;
  if (result == nullptr) return std::nullopt;

  Call call{.routine = arguments.routine().name,
            .type = type->name,
            .precision = pipe == Pipe::vector ? type->elsewhere : product_precision(arguments, *type),
            .is_products = pipe == Pipe::products};
  auto* next = call.sizes.begin();
  const auto take = [&](std::string_view parameter, std::string_view label) {
    const std::int64_t value = arguments.size(parameter);
    if (value > 0) *next++ = {label, value};
    return static_cast<double>(value);
  };
  Sizes sizes{take("m", "M"), take("n", "N"), take("k", "K"), arguments.code("side") == side_left};
  for (const std::string_view other : {"kl", "ku", "nrhs"}) sizes.k += take(other, other);
  const std::int64_t count = arguments.size("batchCount", arguments.size("batchSize", 1));
  if (count > 1) *next = {"batch", count};
  const auto batch = static_cast<double>(count);

  const Problem each = formula(sizes);
  // A matrix with a stride of 0 serves the whole batch.
  const double a_reused = arguments.wide("strideA", 1) == 0 ? sizes.m * (sizes.k > 0 ? sizes.k : sizes.n) : 0;
  const double b_reused = arguments.wide("strideB", 1) == 0 ? sizes.n * sizes.k : 0;
  call.flop = type->weight() * batch * each.flop;
  call.read_bytes = type->bytes * ((batch * each.read) - ((batch - 1) * (a_reused + b_reused)));
  call.written_bytes = result->bytes * batch * each.written;
  return call;
}

}  // namespace flopstat::calls
