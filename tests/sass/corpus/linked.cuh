#pragma once

inline constexpr int block_threads = 96;

// NOLINTBEGIN(*-avoid-non-const-global-variables)
extern __device__ double offset;
extern __constant__ double weights[4];
extern __managed__ double managed_factor;
// NOLINTEND(*-avoid-non-const-global-variables)

extern "C" {
__device__ double iterated(double value, int steps);
__device__ double recursive(double value, int depth);
__device__ double from_variables(int index);
__device__ double neighbours(double value);
__device__ void store_or_leave(double* out, bool leaves);
__device__ double checked(double value);
__device__ double chosen(double value, int choice);
__device__ double at(const double* values, int index);
__device__ int twice(int value);
}
