// The self-check's kernels. Each writes one word for each thread, from `rounds` rounds of arithmetic that
// the compiler may neither fuse nor drop. They do nothing except on Hopper.
#pragma once

#include <cstdint>

#define FLOPSTAT_CASE(name) extern "C" __global__ void name(unsigned* out, const int* rounds, float one)

namespace flopstat::kernels::probed {

inline constexpr int blocks = 300;
inline constexpr int threads = 128;
inline constexpr int partial_threads = 100;  // leaves a warp with 4

__device__ inline unsigned thread_number() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

__device__ float scale_in_memory;
__constant__ float offsets[8];

// Trip counts differ within a warp, and its threads leave at different places.
FLOPSTAT_CASE(probe_divergence) {
  const unsigned me = thread_number();
  if (threadIdx.x % 7 == 0) return;
  auto value = __uint2float_rn(me);
  for (int round = 0; round < *rounds + static_cast<int>(threadIdx.x % 5); ++round)
    value = __fmaf_rn(value, one, one);
  out[me] = __float_as_uint(value);
  if (threadIdx.x % 3 == 0) return;
  out[me] = __float_as_uint(__fadd_rn(value, one));
}

FLOPSTAT_CASE(probe_predication) {
  const unsigned me = thread_number();
  auto value = __uint2float_rn(me);
  for (int round = 0; round < *rounds; ++round) {
    asm volatile(
        "{.reg .pred odd; setp.ne.u32 odd, %2, 0; @odd mul.rn.f32 %0, %0, %1; @!odd add.rn.f32 %0, %0, %1;}"
        : "+f"(value)
        : "f"(one), "r"(me % 4));
  }
  out[me] = __float_as_uint(value);
}

FLOPSTAT_CASE(probe_precisions) {
  const unsigned me = thread_number();
  const double wide_one = one;
  double wide = me;
  unsigned halves = 0x3c003c00U + (me % 8);
  for (int round = 0; round < *rounds; ++round) {
    wide = __fma_rn(__dmul_rn(__dadd_rn(wide, wide_one), wide_one), wide_one, wide_one);
    asm volatile("fma.rn.f16x2 %0, %0, %1, %0;" : "+r"(halves) : "r"(me % 64));
  }
  out[me] = halves ^ static_cast<unsigned>(__double2loint(wide) ^ __double2hiint(wide));
}

FLOPSTAT_CASE(probe_variables) {
  const unsigned me = thread_number();
  atomicAdd(reinterpret_cast<float*>(out + me), __fmaf_rn(scale_in_memory, one, offsets[(me + *rounds) % 8]));
}

FLOPSTAT_CASE(probe_warp_products) {
#if __CUDA_ARCH__ == 900
  const unsigned me = thread_number();
  const unsigned a = me % 2 * 0x3c00U;
  float sums[4] = {one, one, one, one};
  double wide[2] = {};
  int whole[4] = {};
#define FLOPSTAT_PRODUCT(shape_and_types, constraint, into)                                                 \
  asm volatile("mma.sync.aligned." shape_and_types " {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};" \
               : constraint(into[0]), constraint(into[1]), constraint(into[2]), constraint(into[3])         \
               : "r"(a))
  for (int round = 0; round < *rounds; ++round) {
    FLOPSTAT_PRODUCT("m16n8k16.row.col.f32.f16.f16.f32", "+f", sums);
    FLOPSTAT_PRODUCT("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", sums);
    FLOPSTAT_PRODUCT("m16n8k8.row.col.f32.tf32.tf32.f32", "+f", sums);
    FLOPSTAT_PRODUCT("m16n8k32.row.col.s32.s8.s8.s32", "+r", whole);
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};"
                 : "+d"(wide[0]), "+d"(wide[1])
                 : "d"(__uint2double_rn(me % 2)));
  }
#undef FLOPSTAT_PRODUCT
  out[me] = __float_as_uint(sums[0]) ^ static_cast<unsigned>(whole[0] ^ __double2hiint(wide[0]));
#endif
}

}  // namespace flopstat::kernels::probed

#undef FLOPSTAT_CASE
