#pragma once

#include <string_view>

#include "common/counters.hpp"

namespace flopstat::calls {

// The type of a call's operands.
struct DataType {
  std::string_view name;
  double bytes;
  Precision in_products;  // where tensor cores are allowed
  Precision elsewhere;
  bool is_complex = false;

  // The real operations in a complex multiply-add are four times those in a real one.
  [[nodiscard]] double weight() const { return is_complex ? 4 : 1; }
  [[nodiscard]] Precision product_precision(bool allows_tf32) const {
    return in_products == Precision::tensor_tf32 && !allows_tf32 ? Precision::fp32 : in_products;
  }
};

// Each is null for a type that flopstat has no precision for.
const DataType* cuda_type(int cuda_data_type);
const DataType* cudnn_type(int cudnn_data_type);
// BLAS's S, D, C and Z, and cuBLAS's H for FP16 and T for BF16.
const DataType* blas_type(char letter);

}  // namespace flopstat::calls
