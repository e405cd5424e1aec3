#include <utility>

#include "shared_tile.cuh"
#include "tile_product.cuh"

namespace flopstat::kernels {
namespace {

constexpr int warpgroup = 128;
constexpr int threads = 2 * warpgroup;
constexpr int rows = 64;
constexpr int columns = 256;
constexpr int steps = 4;
constexpr int repeats = 4;

#ifndef __CUDA_ARCH_FEAT_SM90_ALL
__device__ bool built_with_wgmma = false;
#else
__device__ bool built_with_wgmma = true;

// The instruction names all 128 of a thread's sums, so they are declared in PTX, as sum0_0 to sum15_7.
#define FLOPSTAT_EIGHT(n) \
  "sum" #n "_0,sum" #n "_1,sum" #n "_2,sum" #n "_3,sum" #n "_4,sum" #n "_5,sum" #n "_6,sum" #n "_7"
#define FLOPSTAT_THIRTY_TWO(a, b, c, d) \
  FLOPSTAT_EIGHT(a) "," FLOPSTAT_EIGHT(b) "," FLOPSTAT_EIGHT(c) "," FLOPSTAT_EIGHT(d)
#define FLOPSTAT_SUMS                                                                                       \
  FLOPSTAT_THIRTY_TWO(0, 1, 2, 3)                                                                           \
  "," FLOPSTAT_THIRTY_TWO(4, 5, 6, 7) "," FLOPSTAT_THIRTY_TWO(8, 9, 10, 11) "," FLOPSTAT_THIRTY_TWO(12, 13, \
                                                                                                    14, 15)

#define FLOPSTAT_WGMMA(depth_and_types, modifiers)                              \
  asm volatile(                                                                 \
      "{.reg .pred keep; setp.ne.u32 keep, %5, 0;"                              \
      "wgmma.mma_async.sync.aligned.m64n256" depth_and_types " {" FLOPSTAT_SUMS \
      "}, {%0,%1,%2,%3}, %4, keep" modifiers ";}" ::"r"(a[0]),                  \
      "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(keep))

template <class Element>
__device__ __forceinline__ void multiply_add(const unsigned (&a)[4], std::uint64_t b, unsigned keep) {
  if constexpr (std::same_as<Element, float>) FLOPSTAT_WGMMA("k8.f32.tf32.tf32", ", 1, 1");
  if constexpr (std::same_as<Element, __half>) FLOPSTAT_WGMMA("k16.f32.f16.f16", ", 1, 1, 0");
  if constexpr (std::same_as<Element, __nv_bfloat16>) FLOPSTAT_WGMMA("k16.f32.bf16.bf16", ", 1, 1, 0");
  if constexpr (std::same_as<Element, __nv_fp8_e4m3>) FLOPSTAT_WGMMA("k32.f32.e4m3.e4m3", ", 1, 1");
  if constexpr (std::same_as<Element, std::int8_t>) FLOPSTAT_WGMMA("k32.s32.s8.s8", "");
}

template <int... index>
__device__ __forceinline__ void store_sums(unsigned* warps_rows, std::integer_sequence<int, index...>) {
  const auto store = [&]<int i>() {
    asm volatile("mov.b32 %0, sum%1_%2;"
                 : "=r"(warps_rows[Fragment().sum(i, columns)])
                 : "n"(i / 8), "n"(i % 8));
  };
  (store.template operator()<index>(), ...);
}
#endif

// A stays in registers and B in shared memory, so nothing but the tensor cores draws power.
template <class Element>
__global__ void __launch_bounds__(threads, 1)
    wgmma_tiles(const unsigned* a, const unsigned* b, unsigned* sums, int rounds, unsigned keep,
                ClockProbe* probe) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  static_assert(threads == columns);
  probe->mark_start();
  __shared__ alignas(128) Half<columns> b_tile[steps][2];
  unsigned a_tile[steps][4];
  const unsigned* warps_rows = a + (threadIdx.x % warpgroup / 32 * 16 * steps * words_in_a_step);
  const uint4* own_column = reinterpret_cast<const uint4*>(b) + (threadIdx.x * steps * 2);
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < 4; ++i) a_tile[step][i] = warps_rows[Fragment().a_word(i, step, steps)];
    for (int half = 0; half < 2; ++half) b_tile[step][half][threadIdx.x] = own_column[(2 * step) + half];
  }
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();

  asm volatile(".reg .b32 " FLOPSTAT_SUMS ";");
#pragma unroll 1
  for (int left = rounds; left > 0; --left) {
    asm volatile("wgmma.fence.sync.aligned;");
#pragma unroll
    for (int i = 0; i < repeats * steps; ++i) {
      multiply_add<Element>(a_tile[i % steps], descriptor(b_tile[i % steps]), i == 0 ? keep : 1);
    }
    asm volatile("wgmma.commit_group.sync.aligned;");
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;");
  const unsigned warp = ((blockIdx.x * threads) + threadIdx.x) / 32;
  store_sums(sums + (warp * 16 * columns), std::make_integer_sequence<int, rows * columns / warpgroup>());
  probe->mark_end();
#endif
}

}  // namespace

WorkloadPointer tensor_by_wgmma(Precision precision) {
  if (gpu_architecture() != 90) throw Unsupported("only Hopper has wgmma");
  require_own_code(built_with_wgmma);
  return with_element_of(precision, Product::plain, []<class Element>(Element) -> WorkloadPointer {
    if constexpr (std::same_as<Element, double> || SmallFloats<Element>) {
      throw Unsupported("wgmma lacks the type");
    } else {
      const TileShape shape{rows, columns, steps, repeats};
      return std::make_unique<TileProduct<Element>>(wgmma_tiles<Element>, shape, threads, warpgroup);
    }
  });
}

}  // namespace flopstat::kernels
