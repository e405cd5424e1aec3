// Every kind of vector arithmetic, and what only looks like it. These kernels are read and never run.
#include "pieces.cuh"

KERNEL(floats)(float* out, float scale) {
  const float x = out[threadIdx.x];
  float* to = out + (threadIdx.x * 16UL);
  to[0] = __fadd_rz(x, 3.0F);
  to[1] = __fmul_ru(x, scale);
  to[2] = __fmaf_rn(x, 5.0F, scale);
  to[3] = __saturatef(x * x);
  to[4] = fmaxf(x, scale);
  to[5] = x / scale;
  to[6] = sqrtf(x);
  to[7] = sinf(x);
}

KERNEL(doubles)(double* out, double scale) {
  const double x = out[threadIdx.x];
  double* to = out + (threadIdx.x * 16UL);
  to[0] = __dadd_rd(x, 3.0);
  to[1] = __dmul_rn(x, scale);
  to[2] = __fma_rz(x, x, scale);
  to[3] = fmin(x, scale);
  to[4] = x / scale;
}

#define HALVES(type, suffix)                     \
  ON(type, "add" suffix " r, x, y;");            \
  ON(type, "sub" suffix " r, x, y;");            \
  ON(type, "mul" suffix " r, x, y;");            \
  ON(type, "fma.rn" suffix " r, x, y, x;");      \
  ON(type, "fma.rn.relu" suffix " r, x, y, y;"); \
  ON(type, "max" suffix " r, x, y;");            \
  ON(type, "neg" suffix " r, x;");               \
  ON(type, "abs" suffix " r, x;")

KERNEL(halves)(std::byte* out) {
  out += threadIdx.x * 16UL;
#if __CUDA_ARCH__ >= 800
  HALVES(".b16", ".f16");
  HALVES(".b32", ".f16x2");
  ON(".b32", "fma.rn.bf16x2 r, x, y, z;");
#else
  ON(".b32", "add.f16x2 x, x, y; mul.f16x2 x, x, z; neg.f16x2 x, x; fma.rn.f16x2 r, x, y, w;");
#endif
#if __CUDA_ARCH__ >= 900
  HALVES(".b16", ".bf16");
  HALVES(".b32", ".bf16x2");
#endif
  ON(".b32", "add.ftz.sat.f16x2 r, x, y;");
  ON(".b32", "mov.b32 y, 0x40004000; fma.rn.f16x2 r, x, y, x;");
}

#if __CUDA_ARCH__ >= 1000
KERNEL(packed_floats)(std::byte* out) {
  out += threadIdx.x * 16UL;
  ON(".b64", "add.rn.f32x2 x, x, y; mul.rn.f32x2 x, x, z; fma.rn.f32x2 r, x, y, w;");
  ON(".b32", ".reg .b16 h, l; mov.b32 {l, h}, x; add.rn.f32.f16 y, l, y; fma.rn.f32.bf16 r, l, h, y;");
}
#endif

KERNEL(half_moves)(std::byte* out) {
  out += threadIdx.x * 16UL;
  ON(".b32", ".reg .b16 h, l; mov.b32 {l, h}, x; cvt.f32.f16 r, h;");
#if __CUDA_ARCH__ >= 800
  ON(".b32", ".reg .b16 h, l; mov.b32 {l, h}, x; cvt.f32.bf16 r, l;");
  ON(".b32", "cvt.rn.f16x2.f32 r, x, y;");
  ON(".b32", "cvt.rn.bf16x2.f32 r, x, y;");
#endif
  ON(".b32", "mov.b32 r, 0x3f801234;");
  ON(".b32", "mov.b32 r, 77;");
}

KERNEL(integers_and_conversions)(std::byte* out) {
  out += threadIdx.x * 16UL;
  ON(".b32",
     "popc.b32 x, x; clz.b32 y, y; brev.b32 z, z; abs.s32 w, w; dp4a.s32.s32 r, x, y, z; min.s32 r, r, w;");
  ON(".b32", "bmsk.clamp.b32 x, x, y; szext.clamp.s32 x, x, z; sad.s32 r, x, y, w; mul.hi.s32 r, r, z;");
  ON(".b32", "min.s32 r, x, y; min.s32 r, r, z; add.s32 r, r, w; max.s32 r, r, x;");
  ON(".b32", "cvt.sat.s8.s32 x, x; cvt.pack.sat.s8.s32.b32 r, x, y, z;");
  ON(".b32", "cvt.rp.f32.u32 x, x; cvt.rni.f32.f32 x, x; div.rn.f32 x, x, y; cvt.rzi.s32.f32 r, x;");
  ON(".b64", ".reg .f32 f; cvt.rn.f64.s64 x, x; cvt.rn.f32.f64 f, x; cvt.rzi.s64.f32 r, f;");
}

// With the old value, without it, and through a generic address.
#define ATOMIC(operation, type, values)                                                                   \
  ON(type, "atom.global." operation " " values ", [%0], " values "; mov" type " r, x;");                  \
  ON(type, "red.global." operation " [%0], " values "; mov" type " r, x;");                               \
  ON(type, ".reg .b64 p; ld.global.b64 p, [%0]; atom." operation " " values ", [p], " values "; mov" type \
           " r, x;")
#define HALF_ATOMICS(operation, type)                          \
  ATOMIC(operation ".noftz.v2." type, ".b16", "{x, y}");       \
  ATOMIC(operation ".noftz.v4." type, ".b16", "{x, y, z, w}"); \
  ATOMIC(operation ".noftz.v2." type "x2", ".b32", "{x, y}");  \
  ATOMIC(operation ".noftz.v4." type "x2", ".b32", "{x, y, z, w}")

KERNEL(float_atomics)(std::byte* out) {
  out += threadIdx.x * 16UL;
  ATOMIC("add.f32", ".b32", "x");
#if __CUDA_ARCH__ >= 900
  ATOMIC("add.v2.f32", ".b32", "{x, y}");
  ATOMIC("add.v4.f32", ".b32", "{x, y, z, w}");
#endif
  ATOMIC("add.f64", ".b64", "x");
}

KERNEL(half_atomics)(std::byte* out) {
  out += threadIdx.x * 16UL;
  ATOMIC("add.noftz.f16", ".b16", "x");
  ATOMIC("add.noftz.f16x2", ".b32", "x");
#if __CUDA_ARCH__ >= 900
  ATOMIC("add.noftz.bf16", ".b16", "x");
  ATOMIC("add.noftz.bf16x2", ".b32", "x");
  HALF_ATOMICS("add", "f16");
  HALF_ATOMICS("add", "bf16");
#endif
}

KERNEL(other_atomics)(std::byte* out) {
  out += threadIdx.x * 16UL;
#if __CUDA_ARCH__ >= 900
  HALF_ATOMICS("min", "f16");
  HALF_ATOMICS("max", "bf16");
#endif
  ATOMIC("add.u32", ".b32", "x");
  ATOMIC("add.u64", ".b64", "x");
}
