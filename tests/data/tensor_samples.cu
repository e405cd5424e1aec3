// One kernel for each tensor instruction, where the architecture has it. None is ever run.

#define WITH_FOUR_SUMS(form, operands)                                      \
  asm volatile("mma" form " {%0,%1,%2,%3}, " operands ";"                   \
               : "+r"(word[0]), "+r"(word[1]), "+r"(word[2]), "+r"(word[3]) \
               : "r"(threadIdx.x))
#define WITH_TWO_SUMS(form, operands) \
  asm volatile("mma" form " {%0,%1}, " operands ";" : "+r"(word[0]), "+r"(word[1]) : "r"(threadIdx.x))
#define TCGEN05(kind, scales)                                                              \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; tcgen05.mma.cta_group::1.kind::" kind \
               " [%0], %1, %1, %0," scales "p;}" ::"r"(word[0]),                           \
               "l"(word))
#define KERNEL(name) extern "C" __global__ void of_##name(unsigned* word)

KERNEL(fp16) {
  WITH_FOUR_SUMS(".sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", "{%4,%4}, {%4}, {%0,%1,%2,%3}");
}
KERNEL(fp16_acc16) {
  WITH_TWO_SUMS(".sync.aligned.m16n8k8.row.col.f16.f16.f16.f16", "{%2,%2}, {%2}, {%0,%1}");
}
KERNEL(int8) { WITH_TWO_SUMS(".sync.aligned.m8n8k16.row.col.s32.s8.s8.s32", "{%2}, {%2}, {%0,%1}"); }

#if __CUDA_ARCH__ < 900
KERNEL(int4) { WITH_TWO_SUMS(".sync.aligned.m8n8k32.row.col.s32.s4.s4.s32", "{%2}, {%2}, {%0,%1}"); }
KERNEL(int1) {
  WITH_TWO_SUMS(".sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc", "{%2}, {%2}, {%0,%1}");
}
#endif

#if __CUDA_ARCH__ >= 800
KERNEL(bf16) {
  WITH_FOUR_SUMS(".sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32", "{%4,%4}, {%4}, {%0,%1,%2,%3}");
}
KERNEL(tf32) {
  WITH_FOUR_SUMS(".sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32", "{%4,%4}, {%4}, {%0,%1,%2,%3}");
}
KERNEL(bf16_sparse) {
  WITH_FOUR_SUMS(".sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32",
                 "{%4,%4}, {%4,%4}, {%0,%1,%2,%3}, %4, 0");
}
KERNEL(fp64) {
  auto* sum = reinterpret_cast<double*>(word);
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};"
               : "+d"(sum[0]), "+d"(sum[1])
               : "d"(sum[2]));
}
#endif

#if __CUDA_ARCH__ == 890 || __CUDA_ARCH__ == 1200
KERNEL(fp8) {
  WITH_FOUR_SUMS(".sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32", "{%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3}");
}
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
KERNEL(fp8_acc16) {
  WITH_TWO_SUMS(".sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16", "{%2,%2,%2,%2}, {%2,%2}, {%0,%1}");
}
#endif
#endif

#if __CUDA_ARCH__ == 1200
KERNEL(fp8_from_fp6) {
  WITH_FOUR_SUMS(".sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e3m2.e3m2.f32",
                 "{%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3}");
}
KERNEL(fp8_scaled) {
  WITH_FOUR_SUMS(".sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.f32.e4m3.e4m3.f32.ue8m0",
                 "{%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3}, %4, {0,0}, %4, {0,0}");
}
KERNEL(fp4) {
  WITH_FOUR_SUMS(".sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0",
                 "{%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3}, %4, {0,0}, %4, {0,0}");
}
#endif

#if __CUDA_ARCH__ == 1000
KERNEL(tcgen05_f16) { TCGEN05("f16", ""); }
KERNEL(tcgen05_tf32) { TCGEN05("tf32", ""); }
KERNEL(tcgen05_fp8) { TCGEN05("f8f6f4", ""); }
KERNEL(tcgen05_int8) { TCGEN05("i8", ""); }
KERNEL(tcgen05_fp8_scaled) { TCGEN05("mxf8f6f4.block_scale", "[%0], [%0],"); }
KERNEL(tcgen05_fp4) { TCGEN05("mxf4.block_scale", "[%0], [%0],"); }
#endif
