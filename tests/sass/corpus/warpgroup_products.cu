// wgmma of every type, at widths that set each bit of the shape. These kernels are read and never run.
#include "pieces.cuh"

#define DENSE(n, sums, rest, scales) WGMMA(".sync.aligned.m64n" #n rest, sums, "%0, %0, 0" scales)
#define SPARSE(n, sums, rest, scales) WGMMA(".sp.sync.aligned.m64n" #n rest, sums, "%0, %0, x, 0, 0" scales)
#define WIDTHS(product, rest, scales)           \
  product(8, D4(d), rest, scales);              \
  product(16, D8(d), rest, scales);             \
  product(24, D8(d) "," D4(e), rest, scales);   \
  product(32, D16(d), rest, scales);            \
  product(48, D16(d) "," D8(e), rest, scales);  \
  product(80, D32(d) "," D8(e), rest, scales);  \
  product(144, D64(d) "," D8(e), rest, scales); \
  product(256, D128(d), rest, scales)

KERNEL(half_groups)(std::byte* out) {
  WIDTHS(DENSE, "k16.f32.f16.f16", ", 1, 1, 0, 0");
  WIDTHS(SPARSE, "k32.f32.bf16.bf16", ", 1, -1, 1, 0");
  DENSE(64, D32(d), "k16.f32.bf16.bf16", ", -1, 1, 0, 1");
  DENSE(64, D16(d), "k16.f16.f16.f16", ", 1, 1, 1, 1");
  SPARSE(64, D16(d), "k32.f16.f16.f16", ", 1, 1, 0, 0");
  WGMMA(".sync.aligned.m64n16k16.f32.f16.f16", D8(d), X4 ", %0, 0, 1, 1, 0");
}

KERNEL(tf32_groups)(std::byte* out) {
  WIDTHS(DENSE, "k8.f32.tf32.tf32", ", 1, 1");
  WIDTHS(SPARSE, "k16.f32.tf32.tf32", ", 1, 1");
}

KERNEL(fp8_groups)(std::byte* out) {
  WIDTHS(DENSE, "k32.f32.e4m3.e4m3", ", 1, 1");
  WIDTHS(SPARSE, "k64.f32.e5m2.e4m3", ", 1, 1");
  DENSE(64, D16(d), "k32.f16.e4m3.e5m2", ", -1, 1");
  WGMMA(".sync.aligned.m64n16k32.f32.e4m3.e4m3", D8(d), X4 ", %0, 0, 1, 1");
}

KERNEL(integer_groups)(std::byte* out) {
  WIDTHS(DENSE, "k32.s32.s8.s8", "");
  WIDTHS(SPARSE, "k64.s32.u8.s8", "");
  DENSE(64, D32(d), "k32.satfinite.s32.s8.u8", "");
  WGMMA(".sync.aligned.m64n16k32.s32.u8.u8", D8(d), X4 ", %0, 0");
}

KERNEL(bit_groups)(std::byte* out) { WIDTHS(DENSE, "k256.s32.b1.b1.and.popc", ""); }

extern "C" __global__ __launch_bounds__(384, 1) void resizes_registers(std::byte* out) {
  if (threadIdx.x < 128) {  // NOLINT(bugprone-branch-clone): their assembly differs
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    ON(".b32", "add.f32 r, x, y;");
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    DENSE(64, D32(d), "k16.f32.f16.f16", ", 1, 1, 0, 0");
  }
}
