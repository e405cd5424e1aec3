// Ways to branch, call and reach variables. These kernels are read and never run.
#undef NDEBUG
#include <cassert>
#include <cstdio>

#include "pieces.cuh"

// NOLINTBEGIN(misc-use-internal-linkage): the tests need their names unmangled
__device__ float in_memory[4];
__constant__ float in_a_bank[8];
// NOLINTEND(misc-use-internal-linkage)

KERNEL(no_arithmetic)(int* out) { out[threadIdx.x] += 1; }
KERNEL(no_arguments)() { in_memory[threadIdx.x] *= 3.0F; }
KERNEL(odd_arguments)(char first, float* out, short last) { out[first] *= static_cast<float>(last); }
KERNEL(variables)(float* out) { out[threadIdx.x] = in_memory[1] * in_a_bank[threadIdx.x]; }

KERNEL(points_to_a_constant)(float* out, bool from_bank) {
  out[threadIdx.x] = (from_bank ? in_a_bank : out)[threadIdx.x] * 3.0F;
}

// The name ends that of a section which is not the kernel's.
KERNEL(constant4)(float* out) { *out *= in_memory[2]; }

KERNEL(asserts)(float* out) {
  assert(out[threadIdx.x] > 0);
  out[threadIdx.x] *= 3.0F;
}

KERNEL(prints)(const float* in) { printf("%f\n", in[threadIdx.x] * 3.0F); }

KERNEL(allocates)(float** out) {
  **out *= 3.0F;
  *out = static_cast<float*>(malloc(sizeof(float)));
}

KERNEL(shares_memory)(float* out) {
  __shared__ float tile[64];
  tile[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  atomicAdd(tile, __shfl_xor_sync(~0U, tile[63 - threadIdx.x], 1));
#if __CUDA_ARCH__ >= 800
  out[__reduce_add_sync(~0U, threadIdx.x)] = tile[1];
#else
  out[threadIdx.x] = tile[1];
#endif
}

#if __CUDA_ARCH__ >= 900
// Hopper's own ways to write a uniform register.
KERNEL(synchronizes)(std::byte* out) {
  ON(".b32",
     ".reg .pred p; .reg .b64 state; .shared .align 8 .b64 gate; elect.sync z|p, -1;"
     "@p mbarrier.init.shared.b64 [gate], 32; barrier.cluster.arrive; barrier.cluster.wait;"
     "mbarrier.arrive.shared.b64 state, [gate]; again: mbarrier.try_wait.shared.b64 p, [gate], state;"
     "@!p bra again; mov.u32 w, %%cluster_ctarank; vote.sync.ballot.b32 y, p, -1; fma.rn.f32 r, z, w, y;");
}

// The patcher adds barriers to memory instructions, and not every one may have them.
KERNEL(moves_memory)(std::byte* out) {
  out += threadIdx.x * 128UL;
  ON(".b32",
     ".shared .align 16 .b8 tile[512]; .reg .b32 peer; mul.rn.f32 r, x, y;"
     "fence.acq_rel.gpu; ld.acquire.sys.b32 x, [%0]; fence.proxy.async; prefetch.global.L2 [%0];"
     "prefetch.global.L1 [%0 + 128]; discard.global.L2 [%0 + 256], 128;"
     "applypriority.global.L2::evict_normal [%0], 128; cp.async.ca.shared.global [tile], [%0], 16;"
     "cp.async.mbarrier.arrive.shared.b64 [tile + 32]; cp.async.wait_all;"
     "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {y}, [z]; stmatrix.sync.aligned.m8n8.x1.shared.b16 [w], {y};"
     "mapa.shared::cluster.u32 peer, z, 1; mbarrier.arrive.shared::cluster.b64 _, [peer];"
     "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [peer], x, [peer + 8];"
     "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [peer], x, [peer + 8];"
     "red.shared.add.u32 [z], x; mbarrier.inval.shared.b64 [tile + 32];");
}
#endif

KERNEL(predicates)(std::byte* out) {
  out += threadIdx.x * 16UL;
  ON(".b32",
     ".reg .pred p; setp.lt.s32 p, x, y; mov.b32 r, z; @p mul.rn.f32 r, r, x; @!p add.rn.f32 r, r, y;"
     "setp.lt.s32 p, r, w; @p mul.rn.f32 r, r, w; @p fma.rn.f32 r, r, x, y;");
}

// Cases fall into each other, so only the table shows where their blocks begin.
KERNEL(jump_table)(std::byte* out) {
  out += threadIdx.x * 16UL;
  ON(".b32",
     "mov.b32 r, y; cases: .branchtargets one, two, three, four; brx.idx x, cases;"
     "one: add.rn.f32 r, r, z; two: mul.rn.f32 r, r, w; three: fma.rn.f32 r, r, z, w; four: add.rn.f32 r, r, "
     "r;");
}

KERNEL(leaves_early)(float* out, unsigned size) {
  if (threadIdx.x >= size) return;
  for (float* at = out + threadIdx.x; *at > 0; at += size) *at *= 3.0F;
}

namespace {
__device__ __noinline__ float tripled(float value) { return value * 3.0F; }
}  // namespace

// Its only arithmetic is in a function, which lies after all its exits.
KERNEL(calls_in_a_loop)(volatile float* out) {
#pragma unroll 1
  for (out += threadIdx.x;; out += blockDim.x) {
    if (__float_as_int(out[0]) == 0) asm volatile("exit;");
    out[1] = tripled(out[2]);
  }
}
