#include "counting/calls/blas.hpp"

namespace flopstat::calls {
namespace {

constexpr std::string_view get_layout = "cublasLtMatrixLayoutGetAttribute";
constexpr std::string_view get_operation = "cublasLtMatmulDescGetAttribute";

enum class OfLayout : std::uint8_t { type = 0, rows = 2, columns = 3, batch = 5, stride = 6, batch_mode = 8 };
enum class OfOperation : std::uint8_t { compute_type = 0, transa = 3 };

template <class Value, class Attribute>
bool read(const Arguments& arguments, std::string_view parameter, Attribute which, Value& value) {
  std::size_t written = 0;
  void* const descriptor = arguments.pointer(parameter);
  return descriptor != nullptr &&
         arguments.ask(std::is_same_v<Attribute, OfLayout> ? get_layout : get_operation, descriptor,
                       static_cast<int>(which), &value, sizeof value, &written);
}

struct Matrix {
  const DataType* type = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int32_t batch = 1;
  std::int64_t stride = 0;

  [[nodiscard]] double bytes() const {
    return type->bytes * static_cast<double>(rows) * static_cast<double>(columns) * (stride == 0 ? 1 : batch);
  }
};

std::optional<Matrix> read_matrix(const Arguments& arguments, std::string_view parameter) {
  constexpr int pointer_array = 1;
  Matrix matrix;
  int type = 0;
  if (!read(arguments, parameter, OfLayout::type, type) ||
      !read(arguments, parameter, OfLayout::rows, matrix.rows) ||
      !read(arguments, parameter, OfLayout::columns, matrix.columns) ||
      !read(arguments, parameter, OfLayout::batch, matrix.batch)) {
    return std::nullopt;
  }
  matrix.type = cuda_type(type);
  if (matrix.batch > 1) {
    // Older versions have only strides. In later modes, each problem's sizes are in the GPU's memory.
    int mode = 0;
    read(arguments, parameter, OfLayout::batch_mode, mode);
    read(arguments, parameter, OfLayout::stride, matrix.stride);
    if (mode > pointer_array) return std::nullopt;
    if (mode == pointer_array) matrix.stride = 1;
  }
  return matrix.type != nullptr && matrix.rows > 0 && matrix.columns > 0 ? std::optional(matrix)
                                                                         : std::nullopt;
}

std::optional<Call> matmul(const Arguments& arguments) {
  const std::optional<Matrix> a = read_matrix(arguments, "Adesc");
  const std::optional<Matrix> b = read_matrix(arguments, "Bdesc");
  const std::optional<Matrix> d = read_matrix(arguments, "Ddesc");
  int compute_type = 0;
  int transposed = 0;
  if (!a || !b || !d || !read(arguments, "computeDesc", OfOperation::compute_type, compute_type) ||
      !read(arguments, "computeDesc", OfOperation::transa, transposed)) {
    return std::nullopt;
  }
  const std::int64_t k = transposed == 0 ? a->columns : a->rows;
  const Sizes sizes{static_cast<double>(d->rows), static_cast<double>(d->columns), static_cast<double>(k)};
  return Call{
      .routine = arguments.routine().name,
      .type = a->type->name,
      .sizes = {{{"M", d->rows}, {"N", d->columns}, {"K", k}, {d->batch > 1 ? "batch" : "", d->batch}}},
      .precision = product_precision(*a->type, compute_type, false),
      .flop = a->type->weight() * d->batch * gemm(sizes).flop,
      .read_bytes = a->bytes() + b->bytes(),
      .written_bytes = d->bytes(),
      .is_products = true};
}

}  // namespace

void add_cublas_lt(std::vector<Routine>& routines) {
  static const auto* const library = new Library{"libcublasLt", {get_layout, get_operation}};
  routines.push_back({library, "cublasLtMatmul",
                      Parameters("_ computeDesc _ _ Adesc _ Bdesc _ _ _ _ Ddesc _ _ _ _"), matmul});
}

}  // namespace flopstat::calls
