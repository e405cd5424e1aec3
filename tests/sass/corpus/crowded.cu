// Kernels that leave too few uniform registers for a sum of each kind. They are read and never run.
#include <cstdio>

#include "pieces.cuh"

namespace {

__device__ __forceinline__ void sixteen_kinds(std::byte* out) {
  ON(".b32", "add.rn.f32 x, x, y; mul.rn.f32 x, x, y; fma.rn.f32 r, x, y, z; red.global.add.f32 [%0], r;");
  ON(".b64", "add.rn.f64 x, x, y; mul.rn.f64 x, x, y; fma.rn.f64 r, x, y, z; red.global.add.f64 [%0], r;");
  ON(".b32", "add.rn.f16x2 x, x, y; mul.rn.f16x2 x, x, y; fma.rn.f16x2 r, x, y, z;");
  ON(".b32", "add.rn.bf16x2 x, x, y; add.rn.f16x2 r, x, y; red.global.add.noftz.f16x2 [%0], r;");
  MMA("m16n8k8.row.col.f32.f16.f16.f32", D4, X2, X1);
  MMA("m16n8k8.row.col.f32.bf16.bf16.f32", D4, X2, X1);
  MMA("m16n8k4.row.col.f32.tf32.tf32.f32", D4, X2, X1);
  MMA("m8n8k16.row.col.s32.s8.s8.s32", D2, X1, X1);
}

}  // namespace

// Values that are the same in all threads, and live through a loop, fill the uniform registers.
KERNEL(thread_sums)(std::byte* out, unsigned rounds) {
  constexpr unsigned count = 48;
  unsigned values[count];
#pragma unroll
  for (unsigned each = 0; each < count; ++each) values[each] = (blockIdx.x + each) * rounds;
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
    for (unsigned& value : values) {
      value = (value >> 1U) ^ round;
      asm volatile("{.reg .b32 x; ld.volatile.shared.b32 x, [%0];}" : : "r"(value));
    }
    sixteen_kinds(out + (threadIdx.x * 16UL));
  }
}

// printf keeps only some uniform registers, and none of a thread's beyond the kernel's.
KERNEL(precision_sums)(std::byte* out) {
  sixteen_kinds(out + (threadIdx.x * 16UL));
  printf("done\n");
}

KERNEL(too_many_kinds)(std::byte* out) {
  sixteen_kinds(out + (threadIdx.x * 16UL));
  DMMA("m8n8k4", D2, X1, X1);
}
