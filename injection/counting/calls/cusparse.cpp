#include "counting/calls/routine.hpp"

namespace flopstat::calls {
namespace {

constexpr std::string_view get_format = "cusparseSpMatGetFormat";
constexpr std::string_view get_size = "cusparseSpMatGetSize";
constexpr std::string_view get_dense = "cusparseDnMatGet";
constexpr std::string_view get_batch = "cusparseDnMatGetStridedBatch";

struct Dense {
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  int batch = 1;
  const DataType* type = nullptr;
};

std::optional<Dense> read_dense(const Arguments& arguments, std::string_view parameter) {
  void* const matrix = arguments.pointer(parameter);
  Dense dense;
  std::int64_t stride = 0;
  void* values = nullptr;
  int type = 0;
  int order = 0;
  if (matrix == nullptr ||
      !arguments.ask(get_dense, matrix, &dense.rows, &dense.columns, &stride, &values, &type, &order) ||
      !arguments.ask(get_batch, matrix, &dense.batch, &stride)) {
    return std::nullopt;
  }
  dense.type = cuda_type(type);
  return dense;
}

// Each stored element is in `uses` multiply-adds.
std::optional<Call> describe(const Arguments& arguments, std::string_view sparse, std::int64_t uses,
                             int batch, const DataType* type) {
  constexpr int coo = 3;  // after CSR and CSC; the later formats store blocks, or padding
  constexpr double least_index_bytes = 4;
  void* const matrix = arguments.pointer(sparse);
  const DataType* computed = arguments.type("computeType");
  int format = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t stored = 0;
  if (matrix == nullptr || type == nullptr || computed == nullptr || is_integer(computed->elsewhere) ||
      !arguments.ask(get_format, matrix, &format) || format > coo ||
      !arguments.ask(get_size, matrix, &rows, &columns, &stored)) {
    return std::nullopt;
  }
  const double vectors = static_cast<double>(uses) * batch;
  return Call{.routine = arguments.routine().name,
              .type = type->name,
              .sizes = {{{"rows", rows},
                         {"columns", columns},
                         {"nnz", stored},
                         {uses > 1 ? "width" : "", uses},
                         {batch > 1 ? "batch" : "", batch}}},
              .precision = computed->elsewhere,
              .flop = 2 * computed->weight() * static_cast<double>(stored) * vectors,
              .read_bytes = static_cast<double>(stored) * (type->bytes + least_index_bytes),
              .written_bytes = type->bytes * (sparse == "matC" ? static_cast<double>(stored) * batch
                                                               : static_cast<double>(rows) * vectors)};
}

std::optional<Call> with_vector(const Arguments& arguments) {
  return describe(arguments, "matA", 1, 1, arguments.type("computeType"));
}

std::optional<Call> with_matrix(const Arguments& arguments) {
  const std::optional<Dense> result = read_dense(arguments, "matC");
  return result ? describe(arguments, "matA", result->columns, result->batch, result->type) : std::nullopt;
}

std::optional<Call> sampled_product(const Arguments& arguments) {
  const std::optional<Dense> a = read_dense(arguments, "matA");
  const std::optional<Dense> b = read_dense(arguments, "matB");
  if (!a || !b) return std::nullopt;
  return describe(arguments, "matC", arguments.code("opA") == 0 ? a->columns : a->rows,
                  std::max(a->batch, b->batch), a->type);
}

}  // namespace

void add_cusparse(std::vector<Routine>& routines) {
  static const auto* const library = new Library{"libcusparse", {get_format, get_size, get_dense, get_batch}};
  const auto add = [&](const char* name, std::string_view parameters, Routine::Describe describe) {
    routines.push_back({library, name, Parameters(parameters), describe});
  };
  add("cusparseSpMV", "_ _ _ matA _ _ _ computeType _ _", with_vector);
  add("cusparseSpSV_solve", "_ _ _ matA _ _ computeType _ _", with_vector);
  add("cusparseSpMM", "_ _ _ _ matA _ _ matC computeType _ _", with_matrix);
  add("cusparseSpSM_solve", "_ _ _ _ matA _ matC computeType _ _", with_matrix);
  add("cusparseSDDMM", "_ opA _ _ matA matB _ matC computeType _ _", sampled_product);
}

}  // namespace flopstat::calls
