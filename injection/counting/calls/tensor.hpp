// What cuDNN's two interfaces share.
#pragma once

#include "counting/calls/routine.hpp"

namespace flopstat::calls {

struct Tensor {
  const DataType* type = nullptr;
  std::vector<std::int64_t> sizes;

  [[nodiscard]] double elements() const;
  [[nodiscard]] double bytes() const { return type == nullptr ? 0 : type->bytes * elements(); }
  // Counted from the last, which is 1. It is 1 beyond the first.
  [[nodiscard]] std::int64_t from_end(std::size_t place) const {
    return place <= sizes.size() ? sizes[sizes.size() - place] : 1;
  }
};

// Which of the three a convolution computes.
enum class Result : std::uint8_t { output, input_gradient, weight_gradient };

std::optional<Call> convolution(const Tensor& input, const Tensor& weights, const Tensor& output,
                                Result result, bool allows_tf32);

const Library* cudnn();

inline constexpr std::string_view get_tensor = "cudnnGetTensorNdDescriptor";
inline constexpr std::string_view get_filter = "cudnnGetFilterNdDescriptor";
inline constexpr std::string_view get_convolution_math = "cudnnGetConvolutionMathType";
inline constexpr std::string_view get_rnn = "cudnnGetRNNDescriptor_v8";
inline constexpr std::string_view get_rnn_data = "cudnnGetRNNDataDescriptor";

}  // namespace flopstat::calls
