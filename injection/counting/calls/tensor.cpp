#include "counting/calls/tensor.hpp"

namespace flopstat::calls {

double Tensor::elements() const {
  double product = 1;
  for (const std::int64_t size : sizes) product *= static_cast<double>(size);
  return product;
}

std::optional<Call> convolution(const Tensor& input, const Tensor& weights, const Tensor& output,
                                Result result, bool allows_tf32) {
  constexpr std::array<std::string_view, 3> names = {"convolution", "convolution_backward_data",
                                                     "convolution_backward_filter"};
  const std::size_t rank = output.sizes.size();
  // In the graph interface, a fourth kind of axis may hold the groups. Then these differ.
  if (weights.type == nullptr || rank < 3 || input.sizes.size() != rank || weights.sizes.size() != rank ||
      weights.sizes[0] != output.sizes[1] || weights.sizes[0] <= 0) {
    return std::nullopt;
  }
  const bool has_depth = rank > 4;
  const bool grouped = weights.sizes[1] > 0 && input.sizes[1] != weights.sizes[1];
  const Tensor& written = std::array{&output, &input, &weights}.at(static_cast<std::size_t>(result))[0];
  return Call{.routine = names.at(static_cast<std::size_t>(result)),
              .type = weights.type->name,
              .sizes = {{{"N", output.sizes[0]},
                         {"C", input.sizes[1]},
                         {"K", output.sizes[1]},
                         {has_depth ? "D" : "", has_depth ? input.from_end(3) : 0},
                         {"H", rank > 3 ? input.from_end(2) : 1},
                         {"W", input.from_end(1)},
                         {"R", rank > 3 ? weights.from_end(2) : 1},
                         {"S", weights.from_end(1)},
                         {"Q", output.from_end(1)},
                         {grouped ? "groups" : "", grouped ? input.sizes[1] / weights.sizes[1] : 0}}},
              .precision = weights.type->product_precision(allows_tf32),
              .flop = 2 * output.elements() * weights.elements() / static_cast<double>(weights.sizes[0]),
              .read_bytes = input.bytes() + weights.bytes() + output.bytes() - written.bytes(),
              .written_bytes = written.bytes(),
              .is_products = true};
}

const Library* cudnn() {
  static const auto* const library =
      new Library{"libcudnn", {get_tensor, get_filter, get_convolution_math, get_rnn, get_rnn_data}};
  return library;
}

}  // namespace flopstat::calls
