// Arithmetic that comes from other lines than the kernel's own. These kernels are read and never run.
#include <cuda_fp16.h>
#include <mma.h>

#include "pieces.cuh"

namespace {

__device__ float squared(float value) { return value * value; }

__device__ float summed(float value) {
  for (int lanes = 1; lanes < 4; lanes *= 2) value += __shfl_xor_sync(~0U, squared(value), lanes);
  return value;
}

}  // namespace

KERNEL(own_functions)(float* out) {
  const float first = summed(out[threadIdx.x]);
  out[threadIdx.x] = __fadd_rn(first, squared(out[0]));
}

KERNEL(toolkit_functions)(__half2* pairs, float* out) {
  pairs[threadIdx.x] = __hfma2(pairs[0], pairs[1], pairs[threadIdx.x]);
  atomicAdd(out, 1.0F);
}

KERNEL(fragments)(const __half* in, float* out, int steps) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0.0F);
  for (int step = 0; step < steps; ++step, in += 512) {
    wmma::load_matrix_sync(left, in, 16);
    wmma::load_matrix_sync(right, in + 256, 16);
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(out, sum, 16, wmma::mem_row_major);
}

// The compiler adds a function of its own for the rare cases of a division.
KERNEL(divides)(float* out) {
  const float ratio = out[threadIdx.x] / out[0];
  out[32] = ratio;
  out[threadIdx.x] = __fmul_rn(ratio, 3.0F);
}
