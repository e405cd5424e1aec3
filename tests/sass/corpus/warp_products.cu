// mma.sync of every type and shape. These kernels are read and never run.
#include "pieces.cuh"

KERNEL(float_products)(std::byte* out) {
  MMA("m16n8k8.row.col.f16.f16.f16.f16", D2, X2, X1);
  MMA("m16n8k8.row.col.f32.f16.f16.f32", D4, X2, X1);
#if __CUDA_ARCH__ >= 800
  MMA("m16n8k16.row.col.f16.f16.f16.f16", D2, X4, X2);
  MMA("m16n8k16.row.col.f32.f16.f16.f32", D4, X4, X2);
  MMA("m16n8k8.row.col.f32.bf16.bf16.f32", D4, X2, X1);
  MMA("m16n8k16.row.col.f32.bf16.bf16.f32", D4, X4, X2);
  MMA("m16n8k4.row.col.f32.tf32.tf32.f32", D4, X2, X1);
  MMA("m16n8k8.row.col.f32.tf32.tf32.f32", D4, X4, X2);
#endif
}

KERNEL(integer_products)(std::byte* out) {
  MMA("m8n8k16.row.col.s32.s8.s8.s32", D2, X1, X1);
  MMA("m8n8k16.row.col.satfinite.s32.u8.s8.s32", D2, X1, X1);
#if __CUDA_ARCH__ >= 800
  MMA("m16n8k16.row.col.s32.s8.s8.s32", D4, X2, X1);
  MMA("m16n8k32.row.col.s32.s8.s8.s32", D4, X4, X2);
  MMA("m16n8k16.row.col.satfinite.s32.u8.s8.s32", D4, X2, X1);
  MMA("m16n8k32.row.col.satfinite.s32.u8.s8.s32", D4, X4, X2);
#endif
}

KERNEL(bit_products)(std::byte* out) {
  MMA("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", D2, X1, X1);
#if __CUDA_ARCH__ >= 800
  MMA("m8n8k128.row.col.s32.b1.b1.s32.and.popc", D2, X1, X1);
  MMA("m16n8k128.row.col.s32.b1.b1.s32.and.popc", D4, X2, X1);
  MMA("m16n8k256.row.col.s32.b1.b1.s32.and.popc", D4, X4, X2);
  MMA("m16n8k128.row.col.s32.b1.b1.s32.xor.popc", D4, X2, X1);
  MMA("m16n8k256.row.col.s32.b1.b1.s32.xor.popc", D4, X4, X2);
#endif
}

#if __CUDA_ARCH__ >= 800
KERNEL(double_products)(std::byte* out) {
  DMMA("m8n8k4", D2, X1, X1);
#if __CUDA_ARCH__ >= 900
  DMMA("m16n8k4", D4, X2, X1);
  DMMA("m16n8k8", D4, X4, X2);
  DMMA("m16n8k16", D4, X8, X4);
#endif
}

KERNEL(sparse_products)(std::byte* out) {
  SPARSE_MMA("m16n8k16.row.col.f16.f16.f16.f16", D2, X2, X2);
  SPARSE_MMA("m16n8k32.row.col.f16.f16.f16.f16", D2, X4, X4);
  SPARSE_MMA("m16n8k16.row.col.f32.f16.f16.f32", D4, X2, X2);
  SPARSE_MMA("m16n8k32.row.col.f32.f16.f16.f32", D4, X4, X4);
  SPARSE_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", D4, X2, X2);
  SPARSE_MMA("m16n8k32.row.col.f32.bf16.bf16.f32", D4, X4, X4);
  SPARSE_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", D4, X2, X2);
  SPARSE_MMA("m16n8k16.row.col.f32.tf32.tf32.f32", D4, X4, X4);
  SPARSE_MMA("m16n8k32.row.col.s32.s8.s8.s32", D4, X2, X2);
  SPARSE_MMA("m16n8k64.row.col.s32.s8.s8.s32", D4, X4, X4);
  SPARSE_MMA("m16n8k32.row.col.satfinite.s32.u8.s8.s32", D4, X2, X2);
  SPARSE_MMA("m16n8k64.row.col.satfinite.s32.u8.s8.s32", D4, X4, X4);
}
#endif

// Where a chip has no instruction for these, the compiler makes them of others.
KERNEL(narrow_products)(std::byte* out) {
  MMA("m8n8k32.row.col.s32.s4.s4.s32", D2, X1, X1);
#if __CUDA_ARCH__ >= 800
  MMA("m16n8k32.row.col.s32.s4.u4.s32", D4, X2, X1);
  MMA("m16n8k64.row.col.s32.s4.s4.s32", D4, X4, X2);
  SPARSE_MMA("m16n8k64.row.col.s32.s4.s4.s32", D4, X2, X2);
  SPARSE_MMA("m16n8k128.row.col.s32.s4.s4.s32", D4, X4, X4);
#endif
#if __CUDA_ARCH__ >= 890
  MMA("m16n8k32.row.col.f32.e4m3.e5m2.f32", D4, X4, X2);
#if CUDART_VERSION >= 12080
  MMA("m16n8k16.row.col.f32.e4m3.e4m3.f32", D4, X2, X1);
#endif
  SPARSE_MMA("m16n8k64.row.col.f32.e5m2.e4m3.f32", D4, X4, X4);
#endif
}

KERNEL(volta_products)(std::byte* out) { MMA("m8n8k4.row.col.f16.f16.f16.f16", D4, X2, X2); }

#if __CUDA_ARCH__ >= 1200
#define SCALED_MMA(form) PRODUCT(".b32", "mma.sync.aligned." form, D4(d), X4, X2, ", x, {0, 0}, y, {0, 0}")

KERNEL(scaled_products)(std::byte* out) {
  SCALED_MMA("m16n8k32.row.col.kind::mxf8f6f4.block_scale.f32.e4m3.e5m2.f32.ue8m0");
  SCALED_MMA("m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0");
}

KERNEL(padded_products)(std::byte* out) {
  MMA("m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e3m2.f32", D4, X4, X2);
}
#endif
