// The functions that linked.cu calls, compiled apart from it.
#undef NDEBUG
#include <cassert>
#include <cstdio>

#include "linked.cuh"

__device__ double offset = 0.25;
__constant__ double weights[4] = {1.5, 2.5, 3.5, 4.5};
__managed__ double managed_factor = 1.25;

// The driver must fill this in, beside the strings and tables that a copy takes with it.
__device__ double* pointer = &offset;  // NOLINT(misc-use-internal-linkage)

// linked.cu has a variable of this name too.
static __device__ double own[2] = {3, 5};  // NOLINT(misc-use-anonymous-namespace)

__device__ double iterated(double value, int steps) {
  for (int step = 0; step < steps; ++step) value = fma(value, 0.5, 1 / value);
  return value;
}

// NOLINTNEXTLINE(misc-no-recursion)
__device__ double recursive(double value, int depth) {
  return depth == 0 ? value : recursive(value + 1, depth - 1) * recursive(value, depth / 4) * 0x1p-8;
}

__device__ double from_variables(int index) {
  own[index % 2] = own[index % 2];
  return (*pointer * weights[index % 4]) + (own[index % 2] * managed_factor);
}

__device__ double neighbours(double value) {
  __shared__ double tile[block_threads];
  tile[threadIdx.x] = value * 3;
  __syncthreads();
  return tile[block_threads - 1 - threadIdx.x] + __shfl_xor_sync(~0U, value, 1);
}

__device__ void store_or_leave(double* out, bool leaves) {
  *out *= 3;
  if (leaves) asm volatile("exit;");
}

__device__ double checked(double value) {
  assert(value > 0);
  if (value > 1e300) printf("%f\n", value);
  return value * value;
}

__device__ double chosen(double value, int choice) {
  switch (choice) {
    case 0:
      return value + 1;
    case 1:
      return value * 3;
    case 2:
      return sqrt(value);
    case 3:
      return exp(-value);
    case 4:
      return log(value);
    case 5:
      return value / 7;
    case 6:
      return cbrt(value);
    default:
      return value;
  }
}

__device__ double at(const double* values, int index) { return values[index]; }

__device__ int twice(int value) { return 2 * value; }
