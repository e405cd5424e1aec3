// mma.sync of every type and shape. These kernels are read and never run.
#include "pieces.cuh"

KERNEL(float_products)(std::byte* out) {
  MMA("m16n8k8.row.col.f16.f16.f16.f16", D2, X2, X1);
  MMA("m16n8k16.row.col.f16.f16.f16.f16", D2, X4, X2);
  MMA("m16n8k8.row.col.f32.f16.f16.f32", D4, X2, X1);
  MMA("m16n8k16.row.col.f32.f16.f16.f32", D4, X4, X2);
  MMA("m16n8k8.row.col.f32.bf16.bf16.f32", D4, X2, X1);
  MMA("m16n8k16.row.col.f32.bf16.bf16.f32", D4, X4, X2);
  MMA("m16n8k4.row.col.f32.tf32.tf32.f32", D4, X2, X1);
  MMA("m16n8k8.row.col.f32.tf32.tf32.f32", D4, X4, X2);
}

KERNEL(integer_products)(std::byte* out) {
  MMA("m8n8k16.row.col.s32.s8.s8.s32", D2, X1, X1);
  MMA("m16n8k16.row.col.s32.s8.s8.s32", D4, X2, X1);
  MMA("m16n8k32.row.col.s32.s8.s8.s32", D4, X4, X2);
  MMA("m8n8k16.row.col.satfinite.s32.u8.s8.s32", D2, X1, X1);
  MMA("m16n8k16.row.col.satfinite.s32.u8.s8.s32", D4, X2, X1);
  MMA("m16n8k32.row.col.satfinite.s32.u8.s8.s32", D4, X4, X2);
}

KERNEL(bit_products)(std::byte* out) {
  MMA("m8n8k128.row.col.s32.b1.b1.s32.and.popc", D2, X1, X1);
  MMA("m16n8k128.row.col.s32.b1.b1.s32.and.popc", D4, X2, X1);
  MMA("m16n8k256.row.col.s32.b1.b1.s32.and.popc", D4, X4, X2);
  MMA("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", D2, X1, X1);
  MMA("m16n8k128.row.col.s32.b1.b1.s32.xor.popc", D4, X2, X1);
  MMA("m16n8k256.row.col.s32.b1.b1.s32.xor.popc", D4, X4, X2);
}

KERNEL(double_products)(std::byte* out) {
  DMMA("m8n8k4", D2, X1, X1);
  DMMA("m16n8k4", D4, X2, X1);
  DMMA("m16n8k8", D4, X4, X2);
  DMMA("m16n8k16", D4, X8, X4);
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

// Hopper has no instruction for these, so the compiler makes them of others.
KERNEL(emulated_products)(std::byte* out) {
  MMA("m8n8k32.row.col.s32.s4.s4.s32", D2, X1, X1);
  MMA("m16n8k32.row.col.s32.s4.s4.s32", D4, X2, X1);
  MMA("m16n8k64.row.col.s32.s4.s4.s32", D4, X4, X2);
  SPARSE_MMA("m16n8k64.row.col.s32.s4.s4.s32", D4, X2, X2);
  SPARSE_MMA("m16n8k128.row.col.s32.s4.s4.s32", D4, X4, X4);
  MMA("m16n8k32.row.col.f32.e4m3.e5m2.f32", D4, X4, X2);
  MMA("m8n8k4.row.col.f16.f16.f16.f16", D4, X2, X2);
}
