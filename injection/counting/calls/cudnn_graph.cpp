// The work of an operation graph of cuDNN's.
#include <algorithm>

#include "counting/calls/cudnn_descriptor.hpp"
#include "counting/calls/tensor.hpp"

namespace flopstat::calls {
namespace {

// Of cudnnBackendAttributeName_t.
constexpr int pointwise_mode = 0;
constexpr int pointwise_of_operation = 750;
constexpr int pointwise_x = 751;
constexpr int pointwise_b = 752;
constexpr int pointwise_y = 753;
constexpr int tensor_type = 901;
constexpr int tensor_sizes = 902;
constexpr int tensor_vector_count = 904;
constexpr int tensor_id = 906;
constexpr int tensor_is_virtual = 907;
constexpr int tensor_ragged_offsets = 913;
constexpr int matmul_a = 1520;
constexpr int matmul_b = 1521;
constexpr int matmul_c = 1522;
constexpr std::array matmul_overrides = {1525, 1526, 1527};
constexpr int attention_q = 2800;
constexpr int attention_k = 2801;
constexpr int attention_v = 2802;
constexpr int attention_scale = 2805;  // the later ones are masks, pages and lengths

// Of cudnnPointwiseMode_t.
constexpr int exponential = 13;
constexpr int greater_or_equal = 303;
constexpr int generate_index = 501;

struct ConvolutionAttributes {
  Result result;
  int input;
  int weights;
  int output;
};
constexpr std::array<ConvolutionAttributes, 3> convolutions = {{{Result::output, 704, 703, 705},
                                                                {Result::input_gradient, 710, 709, 711},
                                                                {Result::weight_gradient, 716, 715, 717}}};

using Operations = std::span<const std::shared_ptr<const Descriptor>>;

// It has no sizes if they are not all that there is to know.
Tensor tensor_of(const Descriptor& operation, int attribute) {
  const Descriptor* tensor = operation.part(attribute);
  if (tensor == nullptr || !tensor->numbers.contains(tensor_sizes) ||
      tensor->part(tensor_ragged_offsets) != nullptr || tensor->number(tensor_vector_count) > 1) {
    return {};
  }
  return {cudnn_type(static_cast<int>(tensor->number(tensor_type))), tensor->numbers.at(tensor_sizes)};
}

double stored_bytes(const Descriptor& operation, int attribute) {
  return operation.part(attribute)->number(tensor_is_virtual) > 0 ? 0
                                                                  : tensor_of(operation, attribute).bytes();
}

std::optional<Call> matmul(const Descriptor& operation) {
  const Tensor a = tensor_of(operation, matmul_a);
  const Tensor b = tensor_of(operation, matmul_b);
  const Tensor c = tensor_of(operation, matmul_c);
  const auto is_set = [&](int attribute) { return operation.part(attribute) != nullptr; };
  if (a.type == nullptr || b.type == nullptr || c.sizes.size() < 2 || c.elements() <= 0 ||
      std::ranges::any_of(matmul_overrides, is_set)) {
    return std::nullopt;
  }
  const std::int64_t batch = static_cast<std::int64_t>(c.elements()) / c.from_end(1) / c.from_end(2);
  // A virtual operand is often declared as FP32, and converted to the other's type.
  const DataType& type = a.type->bytes < b.type->bytes ? *a.type : *b.type;
  return Call{.routine = "matmul",
              .type = type.name,
              .sizes = {{{"M", c.from_end(2)}, {"N", c.from_end(1)}, {"K", a.from_end(1)}, {"batch", batch}}},
              .precision = type.in_products,
              .flop = 2 * c.elements() * static_cast<double>(a.from_end(1)),
              .read_bytes = stored_bytes(operation, matmul_a) + stored_bytes(operation, matmul_b),
              .written_bytes = stored_bytes(operation, matmul_c),
              .is_products = true};
}

std::optional<Call> whole_attention(const Descriptor& operation) {
  const Tensor q = tensor_of(operation, attention_q);
  const Tensor k = tensor_of(operation, attention_k);
  const Tensor v = tensor_of(operation, attention_v);
  if (q.type == nullptr || q.sizes.size() != 4 || k.sizes.size() != 4 || v.sizes.size() != 4 ||
      operation.parts.rbegin()->first > attention_scale) {
    return std::nullopt;
  }
  const double queries = q.elements() / static_cast<double>(q.sizes[3]);
  return Call{.routine = "attention",
              .type = q.type->name,
              .sizes = {{{"M", q.sizes[2]},
                         {"N", v.sizes[2]},
                         {"K", q.sizes[3]},
                         {"batch", q.sizes[0] * q.sizes[1]}}},
              .precision = q.type->in_products,
              .flop = 2 * queries * static_cast<double>(v.sizes[2] * (q.sizes[3] + v.sizes[3])),
              .read_bytes = q.bytes() + k.bytes() + v.bytes(),
              .written_bytes = q.type->bytes * queries * static_cast<double>(v.sizes[3]),
              .is_products = true};
}

// Absent if the operation is no product. Then empty if its work cannot be told.
std::optional<std::optional<Call>> product_of(const Descriptor& operation) {
  for (const auto& [result, input, weights, output] : convolutions) {
    if (operation.part(weights) == nullptr) continue;
    return convolution(tensor_of(operation, input), tensor_of(operation, weights),
                       tensor_of(operation, output), result, true);
  }
  if (operation.part(matmul_a) != nullptr) return matmul(operation);
  if (operation.part(attention_q) != nullptr) return whole_attention(operation);
  return std::nullopt;
}

std::int64_t mode_of(const Descriptor& operation) {
  const Descriptor* pointwise = operation.part(pointwise_of_operation);
  return pointwise == nullptr ? -1 : pointwise->number(pointwise_mode);
}

std::ptrdiff_t count_of(Operations operations, int mode) {
  return std::ranges::count_if(operations, [&](const auto& each) { return mode_of(*each) == mode; });
}

// The only mask is that a row's index is at least the column's.
bool is_causal(Operations operations) {
  const auto is_index = [&](const Descriptor* tensor) {
    return tensor != nullptr && std::ranges::any_of(operations, [&](const auto& each) {
             return mode_of(*each) == generate_index && each->part(pointwise_y) != nullptr &&
                    each->part(pointwise_y)->number(tensor_id) == tensor->number(tensor_id);
           });
  };
  return count_of(operations, generate_index) == 2 && std::ranges::any_of(operations, [&](const auto& each) {
           return mode_of(*each) == greater_or_equal && is_index(each->part(pointwise_x)) &&
                  is_index(each->part(pointwise_b));
         });
}

// `sum` is of all the graph's products, with the sizes of `scores`, the first.
std::optional<Call> attention(Call sum, const Call& scores, std::size_t products, Operations operations) {
  constexpr std::size_t in_backward_pass = 5;
  sum.routine = "attention";
  if (products == in_backward_pass) {
    sum.routine = "attention_backward";
    sum.flop -= scores.flop;  // computed again only to save memory
  }
  if (count_of(operations, generate_index) == 0) return sum;
  if (!is_causal(operations)) return std::nullopt;
  const auto rows = static_cast<double>(scores.sizes[0].value);
  const auto columns = static_cast<double>(scores.sizes[1].value);
  sum.flop *= rows <= columns ? rows / columns / 2 : 1 - (columns / rows / 2);
  sum.sizes[4] = {"causal", 1};
  return sum;
}

}  // namespace

std::optional<Call> work_of_graph(Operations operations) {
  std::vector<Call> products;
  for (const auto& operation : operations) {
    const std::optional<std::optional<Call>> product = product_of(*operation);
    if (product && !*product) return std::nullopt;
    if (product) products.push_back(**product);
  }
  if (products.empty()) return std::nullopt;
  Call sum = products.front();
  for (const Call& product : std::span(products).subspan(1)) {
    sum.flop += product.flop;
    sum.read_bytes += product.read_bytes;
    sum.written_bytes += product.written_bytes;
  }
  const bool has_softmax =
      sum.routine == "matmul" && products.size() > 1 && count_of(operations, exponential) > 0;
  if (!has_softmax) return count_of(operations, generate_index) == 0 ? std::optional(sum) : std::nullopt;
  // The backward pass reads most of its operands twice.
  if (products.size() > 2) sum.read_bytes /= 2;
  return attention(sum, products.front(), products.size(), operations);
}

}  // namespace flopstat::calls
