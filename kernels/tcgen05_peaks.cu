#include "shared_tile.cuh"
#include "tile_product.cuh"

#if defined(__CUDA_ARCH_FEAT_SM100_ALL) || defined(__CUDA_ARCH_FEAT_SM101_ALL) || \
    defined(__CUDA_ARCH_FEAT_SM103_ALL) || defined(__CUDA_ARCH_FEAT_SM110_ALL)
#define FLOPSTAT_HAS_TCGEN05
#endif

namespace flopstat::kernels {
namespace {

constexpr int rows = 128;  // and threads, each of which reads one row of sums
constexpr int columns = 256;
constexpr int steps = 2;
constexpr int repeats = 8;
constexpr int without_int8 = 103;

#ifndef FLOPSTAT_HAS_TCGEN05
__device__ bool built_with_tcgen05 = false;
#else
__device__ bool built_with_tcgen05 = true;

// Tensor memory holds the sums, and after them the block scales of A and of B.
constexpr unsigned scale_columns = 16;
constexpr unsigned all_columns = 512;

template <class Element>
__device__ constexpr unsigned instruction_descriptor() {
  constexpr auto with = [](unsigned operands, unsigned rest) {
    return rest | operands << 7U | operands << 10U | columns / 8U << 17U | rows / 16U << 24U;
  };
  constexpr unsigned fp32_sums = 1U << 4U;
  constexpr unsigned int32_sums = 2U << 4U;
  constexpr unsigned ue8m0_scales = 1U << 23U;
  if (std::same_as<Element, Fp4Pair>) return with(1, ue8m0_scales);
  if (std::same_as<Element, std::int8_t>) return with(1, int32_sums);
  if (std::same_as<Element, __nv_bfloat16>) return with(1, fp32_sums);
  if (std::same_as<Element, float>) return with(2, fp32_sums);
  if (std::same_as<Element, Fp6>) return with(3, fp32_sums);
  return with(0, fp32_sums);
}

#define FLOPSTAT_TCGEN05(kind, scales)                                                          \
  asm volatile(                                                                                 \
      "{.reg .pred keep; setp.ne.u32 keep, %4, 0;"                                              \
      "tcgen05.mma.cta_group::1.kind::" kind " [%0], %1, %2, %3, " scales "keep;}" ::"r"(sums), \
      "l"(a | version), "l"(b | version), "r"(instruction_descriptor<Element>()), "r"(keep),    \
      "r"(sums + columns), "r"(sums + columns + scale_columns))

template <class Element>
__device__ void multiply_add(unsigned sums, std::uint64_t a, std::uint64_t b, unsigned keep) {
  constexpr std::uint64_t version = 1ULL << 46U;
  if constexpr (sizeof(Element) == 2) FLOPSTAT_TCGEN05("f16", "");
  if constexpr (std::same_as<Element, float>) FLOPSTAT_TCGEN05("tf32", "");
  if constexpr (std::same_as<Element, __nv_fp8_e4m3> || std::same_as<Element, Fp6>)
    FLOPSTAT_TCGEN05("f8f6f4", "");
  if constexpr (std::same_as<Element, Fp4Pair>) FLOPSTAT_TCGEN05("mxf4.block_scale", "[%5], [%6], ");
  if constexpr (std::same_as<Element, std::int8_t> && FLOPSTAT_ARCHITECTURE != without_int8)
    FLOPSTAT_TCGEN05("i8", "");
}

// In shared memory, 16 FP6 values fill the first 12 of their 16 bytes.
__device__ uint4 packed_fp6(uint4 bytes) {
  const auto four = [](unsigned word) {
    return (word & 0x3fU) | (word >> 2U & 0xfc0U) | (word >> 4U & 0x3f000U) | (word >> 6U & 0xfc0000U);
  };
  return {four(bytes.x) | four(bytes.y) << 24U, four(bytes.y) >> 8U | four(bytes.z) << 16U,
          four(bytes.z) >> 16U | four(bytes.w) << 8U, 0};
}

template <class Element, int size>
__device__ void load(Half<size> (&tile)[steps][2], const unsigned* matrix) {
  for (unsigned i = threadIdx.x; i < size * steps * 2; i += rows) {
    const uint4 bytes = reinterpret_cast<const uint4*>(matrix)[i];
    tile[i / 2 % steps][i % 2][i / (2 * steps)] = std::same_as<Element, Fp6> ? packed_fp6(bytes) : bytes;
  }
}

__device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Also orders the use of tensor memory.
__device__ void sync_block() {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
  __syncthreads();
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}
#endif

// One thread issues every product, from shared memory into tensor memory.
template <class Element>
__global__ void __launch_bounds__(rows, 1) tcgen05_tiles(const unsigned* a, const unsigned* b, unsigned* sums,
                                                         int rounds, unsigned keep, ClockProbe* probe) {
#ifdef FLOPSTAT_HAS_TCGEN05
  probe->mark_start();
  __shared__ alignas(128) Half<rows> a_tile[steps][2];
  __shared__ alignas(128) Half<columns> b_tile[steps][2];
  __shared__ std::uint64_t done;
  __shared__ unsigned allocated;
  const unsigned warp = threadIdx.x / 32;
  if (warp == 0) {
    asm volatile(
        "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(shared_address(&allocated)),
        "r"(all_columns)
        : "memory");
    asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");
  }
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(&done)) : "memory");
  load<Element>(a_tile, a);
  load<Element>(b_tile, b);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  sync_block();

  const unsigned tensor_memory = allocated;
  const unsigned warps_rows = tensor_memory + (warp * 32 << 16U);
  for (unsigned column = columns; column < columns + (2 * scale_columns); ++column)
    asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(warps_rows + column),
                 "r"(unit_scales));
  asm volatile("tcgen05.wait::st.sync.aligned;");
  sync_block();

  if (threadIdx.x == 0) {
#pragma unroll 1
    for (int left = rounds; left > 0; --left) {
#pragma unroll
      for (int i = 0; i < repeats * steps; ++i) {
        multiply_add<Element>(tensor_memory, descriptor(a_tile[i % steps]), descriptor(b_tile[i % steps]),
                              i == 0 ? keep : 1);
      }
    }
    asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(
                     shared_address(&done))
                 : "memory");
    for (unsigned has_ended = 0; has_ended == 0;) {
      asm volatile(
          "{.reg .pred ended; mbarrier.try_wait.parity.shared::cta.b64 ended, [%1], 0; selp.u32 %0, 1, 0, "
          "ended;}"
          : "=r"(has_ended)
          : "r"(shared_address(&done))
          : "memory");
    }
  }
  __syncwarp();
  sync_block();

  unsigned* own_row = sums + (((blockIdx.x * rows) + threadIdx.x) * columns);
  for (unsigned column = 0; column < columns; ++column) {
    asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1]; tcgen05.wait::ld.sync.aligned;"
                 : "=r"(own_row[column])
                 : "r"(warps_rows + column)
                 : "memory");
  }
  sync_block();
  if (warp == 0)
    asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(tensor_memory),
                 "r"(all_columns));
  probe->mark_end();
#endif
}

}  // namespace

WorkloadPointer tensor_by_tcgen05(Precision precision, Product product) {
  const int architecture = gpu_architecture();
  if (architecture < 100 || architecture >= 120) throw Unsupported("this GPU has no tcgen05");
  require_own_code(built_with_tcgen05);
  return with_element_of(precision, product, [&]<class Element>(Element) -> WorkloadPointer {
    if constexpr (!std::same_as<Element, double>) {
      if (!std::integral<Element> || architecture != without_int8) {
        const TileShape shape{rows, columns, steps, repeats};
        return std::make_unique<TileProduct<Element>>(tcgen05_tiles<Element>, shape, rows, rows);
      }
    }
    throw Unsupported("tcgen05 lacks the type here");
  });
}

}  // namespace flopstat::kernels
