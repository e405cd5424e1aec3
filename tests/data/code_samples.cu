// Compiled for each architecture, to check what flopstat reads from machine code. The fake driver loads it
// too.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cassert>
#include <cstdio>

namespace {

__device__ __noinline__ int peek(const volatile int* flag) { return *flag; }

}  // namespace

extern "C" {

// nvcc loads its constants with HFMA2 and indexes with instructions whose codes once meant tensor work.
__global__ void plain(float* data, const float* __restrict__ weights, int size, long long stride) {
  float sum = 0;
  for (int i = 0; i < size; i += 3) sum = fmaf(sum, data[(i + 7) * stride], weights[i + 5]);
  data[threadIdx.x] = fmaf(sum, 0.5F, 1);
}
__global__ void other(float* data) { data[threadIdx.x] *= 2; }
__global__ void accumulates(float* data) { atomicAdd(data, 1); }
__global__ void asserts([[maybe_unused]] int value) { assert(value > 0); }
__global__ void prints(int value) { printf("%d\n", value); }

__global__ void waits(const volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void waits_by_atomic(int* flag) {
  while (atomicAdd(flag, 0) == 0) {
  }
}
__global__ void waits_by_fence(const int* flag) {
  while (*flag == 0) __threadfence();
}
__global__ void fences_its_block(float* data, int steps) {
  for (int step = 0; step < steps; ++step) {
    data[step] *= 2;
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");  // as in Triton's products
#else
    asm volatile("fence.acq_rel.cta;" ::: "memory");
#endif
  }
}
__global__ void waits_by_a_call(const int* flag) {
  while (peek(flag) == 0) __nanosleep(100);
}
__global__ void waits_as_a_block(const volatile int* flag) {
  __shared__ int seen;
  do {
    __syncthreads();
    if (threadIdx.x == 0) seen = *flag;
    __syncthreads();
  } while (seen == 0);
}
__global__ void waits_by_a_hint(const float* flags, int* turns) {
  int turn = 0;
  while ((2 * __ldcg(flags + (turn % 8))) + 1 < 0) ++turn;
  *turns = turn;
}
__global__ void waits_for_a_long(const volatile long* count, long least) {
  while (*count < least) {
  }
}
__global__ void waits_for_a_bit(const volatile unsigned long long* flags, float* out) {
  while ((flags[threadIdx.x] >> 40U & 1U) == 0) *out += 1;
}
__global__ void waits_as_a_grid(const volatile int* flag) {
  while (*flag == 0) cooperative_groups::this_grid().sync();
}

// None of these can wait for what it polls.
__global__ void streams_from_l2(float4* values, unsigned size, unsigned rounds) {
  const unsigned stride = gridDim.x * blockDim.x;
  float sum = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    for (unsigned index = (((blockIdx.x + round) * blockDim.x) + threadIdx.x) % stride; index < size;
         index += stride) {
      const float4 value = __ldcg(values + index);
      sum += value.x + value.y + value.z + value.w;
    }
  }
  if (sum != 0) values->x = sum;
}
__global__ void chases_pointers(int* next, int hops) {
  int at = 0;
  for (int hop = 0; hop < hops; ++hop) at = __ldcg(next + at);
  if (at != 0) *next = at;
}
__global__ void scales_volatile(const volatile double* from, double* to, int size) {
  for (int index = static_cast<int>(threadIdx.x); index < size; index += 256) to[index] = 2 * from[index];
}
__global__ void syncs_its_grid_once(float* data) {
  cooperative_groups::this_grid().sync();
  data[threadIdx.x] += 1;
}
__global__ void syncs_its_grid(float* data, int steps) {
  for (int step = 0; step < steps; ++step) {
    data[threadIdx.x] += data[threadIdx.x + 1];
    cooperative_groups::this_grid().sync();
  }
}
__global__ void last_block_sums(float* sums, unsigned* ended, int size) {
  float sum = 0;
  for (int i = 0; i < size; ++i) sum += __shfl_xor_sync(~0U, sums[i], 1) / sums[0];
  sums[blockIdx.x] = sum;
  __threadfence();
  if (atomicAdd(ended, 1) + 1 < gridDim.x) return;
  for (int i = 0; i < size; ++i) sum += __shfl_xor_sync(~0U, sums[i], 1) / sums[1];
  *sums = sum;
}

__global__ void half_math(__half2* data) { data[0] = __hfma2(data[1], data[2], data[3]); }
__global__ void half_conversion(const __half* from, float* to) { *to = __half2float(*from); }

__global__ void tensor(const __half* inputs, float* product) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sum;
  load_matrix_sync(a, inputs, 16);
  load_matrix_sync(b, inputs, 16);
  load_matrix_sync(sum, product, 16, mem_row_major);
  mma_sync(sum, a, b, sum);
  store_matrix_sync(product, sum, 16, mem_row_major);
}

// The fastest tensor instruction that the architecture has, where that is not the one above.
__global__ void newest_tensor([[maybe_unused]] unsigned long long descriptor, float* product) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  float4 sum{};
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
               : "l"(descriptor));
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  *product = sum.x;
#elif defined(__CUDA_ARCH_FEAT_SM100_ALL)
  asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; tcgen05.mma.cta_group::1.kind::i8 [%0], %1, %1, %0, p;}"
               :
               : "r"(threadIdx.x), "l"(descriptor));
#elif __CUDA_ARCH__ >= 890
  float4 sum{};
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, "
      "{%0,%1,%2,%3};"
      : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
      : "r"(threadIdx.x));
  *product = sum.x;
#else
  int2 sum{};
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%2}, {%0,%1};"
               : "+r"(sum.x), "+r"(sum.y)
               : "r"(threadIdx.x));
  *product = static_cast<float>(sum.x);
#endif
}

}  // extern "C"
