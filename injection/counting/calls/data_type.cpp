#include "counting/calls/data_type.hpp"

#include <algorithm>
#include <array>

namespace flopstat::calls {
namespace {

struct Known {
  DataType type;
  int in_cuda;
  int in_cudnn;
  char in_blas = 0;
};

constexpr int none = -1;
using enum Precision;

constexpr auto known = std::to_array<Known>({
    {{"fp32", 4, tensor_tf32, fp32}, 0, 0, 'S'},
    {{"fp64", 8, tensor_fp64, fp64}, 1, 1, 'D'},
    {{"fp16", 2, tensor_fp16, fp32}, 2, 2, 'H'},
    {{"bf16", 2, tensor_bf16, fp32}, 14, 9, 'T'},
    {{"complex64", 8, tensor_tf32, fp32, true}, 4, none, 'C'},
    {{"complex128", 16, tensor_fp64, fp64, true}, 5, none, 'Z'},
    {{"complex32", 4, tensor_fp16, fp32, true}, 6, none},
    {{"e4m3", 1, tensor_fp8, fp32}, 28, 12},
    {{"e5m2", 1, tensor_fp8, fp32}, 29, 13},
    {{"e2m1", 0.5, tensor_fp4, fp32}, 33, 16},
    {{"int8", 1, tensor_int8, tensor_int8}, 3, 3},
    {{"int32", 4, tensor_int8, tensor_int8}, 10, 4},  // only ever a result
});

template <class Code>
const DataType* find(Code code, Code Known::* column) {
  const auto* found = std::ranges::find(known, code, column);
  return found == known.end() || static_cast<int>(code) == none ? nullptr : &found->type;
}

}  // namespace

const DataType* cuda_type(int cuda_data_type) { return find(cuda_data_type, &Known::in_cuda); }
const DataType* cudnn_type(int cudnn_data_type) { return find(cudnn_data_type, &Known::in_cudnn); }
const DataType* blas_type(char letter) { return find(letter, &Known::in_blas); }

}  // namespace flopstat::calls
