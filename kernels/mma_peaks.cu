#include "tile_product.cuh"

namespace flopstat::kernels {
namespace {

constexpr int threads = 512;
constexpr int column_tiles = 4;
constexpr int steps = 2;
constexpr int repeats = 16;

template <class Element>
constexpr int first_architecture = 80;
template <>
constexpr int first_architecture<__half> = 75;
template <>
constexpr int first_architecture<std::int8_t> = 75;
template <>
constexpr int first_architecture<__nv_fp8_e4m3> = 89;
template <SmallFloats Element>
constexpr int first_architecture<Element> = 120;

#if defined(__CUDA_ARCH_FEAT_SM120_ALL) || defined(__CUDA_ARCH_FEAT_SM121_ALL)
constexpr bool has_small_floats = true;
#else
constexpr bool has_small_floats = false;
#endif
__device__ bool built_with_small_floats = has_small_floats;

template <class Element, Product product>
constexpr bool is_written() {
  constexpr bool is_fp8 = std::same_as<Element, __nv_fp8_e4m3>;
  if (product == Product::fp16_sums)
    return std::same_as<Element, __half> || (is_fp8 && CUDART_VERSION >= 12080);
  if (product == Product::sparse)
    return is_fp8 || std::same_as<Element, __nv_bfloat16> || std::same_as<Element, std::int8_t>;
  return true;
}

template <class Element, Product product>
constexpr int oldest_for =
    product == Product::sparse ? std::max(first_architecture<Element>, 80) : first_architecture<Element>;

// These convert to FP16, and the compiler then lifts the products out of the loop.
__host__ __device__ constexpr bool emulates_fp8(int architecture) {
  return architecture >= 90 && architecture < 120;
}

#define FLOPSTAT_MMA(shape, types, kind)                                                                   \
  asm("mma.sync.aligned." shape ".row.col." types " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+" kind(d[0]), "+" kind(d[1]), "+" kind(d[2]), "+" kind(d[3])                                     \
      : kind(a[0]), kind(a[1]), kind(a[2]), kind(a[3]), kind(b[0]), kind(b[1]))

// The same step from four instructions of 8 rows and half the depth, where there is no larger one.
#define FLOPSTAT_MMA_IN_QUARTERS(shape, types, kind)                               \
  for (int i = 0; i < 4; ++i)                                                      \
  asm("mma.sync.aligned." shape ".row.col." types " {%0,%1}, {%2}, {%3}, {%0,%1};" \
      : "+" kind(d[i % 2 * 2]), "+" kind(d[(i % 2 * 2) + 1])                       \
      : kind(a[i]), kind(b[i / 2]))

// Adds the product of 16 rows and 8 columns, one step deep.
template <class Element, class Word>
__device__ void multiply_add(Word (&d)[4], const Word (&a)[4], const Word (&b)[2]) {
  constexpr int architecture = FLOPSTAT_ARCHITECTURE;
  // NOLINTNEXTLINE(bugprone-branch-clone): it does not compare assembly
  if constexpr (std::same_as<Element, double> && architecture >= 90) {
    FLOPSTAT_MMA("m16n8k8", "f64.f64.f64.f64", "l");
  } else if constexpr (std::same_as<Element, double>) {
    FLOPSTAT_MMA_IN_QUARTERS("m8n8k4", "f64.f64.f64.f64", "l");
  } else if constexpr (std::same_as<Element, float>) {
    FLOPSTAT_MMA("m16n8k8", "f32.tf32.tf32.f32", "r");
  } else if constexpr (std::same_as<Element, __nv_bfloat16>) {
    FLOPSTAT_MMA("m16n8k16", "f32.bf16.bf16.f32", "r");
  } else if constexpr (std::same_as<Element, __nv_fp8_e4m3>) {
    FLOPSTAT_MMA("m16n8k32", "f32.e4m3.e4m3.f32", "r");
  } else if constexpr (std::same_as<Element, Fp6>) {
    FLOPSTAT_MMA("m16n8k32", "kind::f8f6f4.f32.e2m3.e2m3.f32", "r");
  } else if constexpr (std::same_as<Element, Fp4Pair>) {
    asm("mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}, %10, {0,0}, %10, {0,0};"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(unit_scales));
  } else if constexpr (std::same_as<Element, std::int8_t> && architecture >= 80) {
    FLOPSTAT_MMA("m16n8k32", "s32.s8.s8.s32", "r");
  } else if constexpr (std::same_as<Element, std::int8_t>) {
    FLOPSTAT_MMA_IN_QUARTERS("m8n8k16", "s32.s8.s8.s32", "r");
  } else if constexpr (architecture >= 80) {
    FLOPSTAT_MMA("m16n8k16", "f32.f16.f16.f32", "r");
  } else {
    for (int i = 0; i < 4; i += 2) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
          : "r"(a[i]), "r"(a[i + 1]), "r"(b[i / 2]));
    }
  }
}

#define FLOPSTAT_MMA_IN_FP16(shape, types)                                                     \
  asm("mma.sync.aligned." shape ".row.col." types " {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};" \
      : "+r"(d[0]), "+r"(d[1])                                                                 \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

// With FP16 sums, two to a word.
template <class Element>
__device__ void multiply_add(unsigned (&d)[2], const unsigned (&a)[4], const unsigned (&b)[2]) {
  // NOLINTNEXTLINE(bugprone-branch-clone): likewise
  if constexpr (std::same_as<Element, __nv_fp8_e4m3>) {
    FLOPSTAT_MMA_IN_FP16("m16n8k32", "f16.e4m3.e4m3.f16");
  } else if constexpr (FLOPSTAT_ARCHITECTURE >= 80) {
    FLOPSTAT_MMA_IN_FP16("m16n8k16", "f16.f16.f16.f16");
  } else {
    for (int i = 0; i < 4; i += 2) {
      asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3}, {%4}, {%0,%1};"
          : "+r"(d[0]), "+r"(d[1])
          : "r"(a[i]), "r"(a[i + 1]), "r"(b[i / 2]));
    }
  }
}

// Each four bits of the last operand name the two places, out of four, that A has: the first and the second.
#define FLOPSTAT_SPARSE_MMA(shape, types)                                                       \
  asm("mma.sp::ordered_metadata.sync.aligned." shape ".row.col." types                          \
      " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9,%10,%11}, {%0,%1,%2,%3}, %12, 0;"                  \
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                          \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), \
        "r"(0x44444444))

// With a sparse A, which meets two steps of B.
template <class Element>
__device__ void multiply_add(unsigned (&d)[4], const unsigned (&a)[4], const unsigned (&b)[4]) {
  if constexpr (std::same_as<Element, __nv_bfloat16>) FLOPSTAT_SPARSE_MMA("m16n8k32", "f32.bf16.bf16.f32");
  if constexpr (std::same_as<Element, __nv_fp8_e4m3>) FLOPSTAT_SPARSE_MMA("m16n8k64", "f32.e4m3.e4m3.f32");
  if constexpr (std::same_as<Element, std::int8_t>) FLOPSTAT_SPARSE_MMA("m16n8k64", "s32.s8.s8.s32");
}

template <class Element, Product product, class Word = TensorTraits<Element>::Word>
__global__ void __launch_bounds__(threads, 1)
    mma_tiles(const Word* a, const Word* b, Word* sums, int rounds, Word keep, ClockProbe* probe) {
  constexpr bool is_emulated = std::same_as<Element, __nv_fp8_e4m3> && emulates_fp8(FLOPSTAT_ARCHITECTURE);
  if constexpr (FLOPSTAT_ARCHITECTURE >= oldest_for<Element, product> && !is_emulated &&
                (has_small_floats || !SmallFloats<Element>)) {
    constexpr int b_words = product == Product::sparse ? 4 : 2;
    constexpr int b_steps = steps * b_words / 2;
    constexpr int sum_words = product == Product::fp16_sums ? 2 : 4;
    constexpr int sums_in_a_word = 4 / sum_words;
    probe->mark_start();
    const Fragment fragment;
    Word rows[steps][4];
    Word columns[column_tiles][steps][b_words];
    Word tiles[column_tiles][sum_words] = {};
    for (int step = 0; step < steps; ++step) {
      for (int i = 0; i < 4; ++i) rows[step][i] = a[fragment.a_word(i, step, steps)];
      for (int i = 0; i < b_words * column_tiles; ++i) {
        columns[i / b_words][step][i % b_words] =
            b[(i / b_words * 8 * b_steps * words_in_a_step) +
              fragment.b_word(i % b_words, step * b_words / 2, b_steps)];
      }
    }
#pragma unroll 1
    for (int left = rounds; left > 0; --left) {
      for (int i = 0; i < sum_words * column_tiles; ++i) tiles[i / sum_words][i % sum_words] &= keep;
#pragma unroll
      for (int i = 0; i < repeats * steps * column_tiles; ++i) {
        const int step = i / column_tiles % steps;
        multiply_add<Element>(tiles[i % column_tiles], rows[step], columns[i % column_tiles][step]);
      }
    }
    Word* own = sums + (((blockIdx.x * threads) + threadIdx.x) / 32 * 16 * 8 * column_tiles / sums_in_a_word);
    for (int i = 0; i < sum_words * column_tiles; ++i) {
      own[fragment.sum(i * sums_in_a_word, 8 * column_tiles) / sums_in_a_word] =
          tiles[i / sum_words][i % sum_words];
    }
    probe->mark_end();
  }
}

template <Product product, class Element>
WorkloadPointer make_product() {
  if constexpr (is_written<Element, product>()) {
    using Sum =
        std::conditional_t<product == Product::fp16_sums, __half, typename TensorTraits<Element>::Sum>;
    require_architecture(oldest_for<Element, product>);
    const TileShape shape{16, 8 * column_tiles, steps, repeats, product == Product::sparse};
    return std::make_unique<TileProduct<Element, Sum>>(mma_tiles<Element, product>, shape, threads, 32);
  } else {
    throw Unsupported("this build of flopstat has no such kernel");
  }
}

}  // namespace

WorkloadPointer tensor_by_mma(Precision precision, Product product) {
  return with_element_of(precision, product, [&]<class Element>(Element) -> WorkloadPointer {
    if (SmallFloats<Element> && gpu_architecture() / 10 != 12)
      throw Unsupported("mma.sync lacks the type here");
    require_architecture(first_architecture<Element>);
    // Hopper runs Ampere's FP64 instruction at half its own rate.
    if (std::same_as<Element, double> && gpu_architecture() == 90) require_architecture(90);
    if (std::same_as<Element, __nv_fp8_e4m3> &&
        (emulates_fp8(gpu_architecture()) || emulates_fp8(code_architecture()))) {
      throw Unsupported("mma.sync only emulates FP8 here");
    }
    if (SmallFloats<Element>) require_own_code(built_with_small_floats);
    if (product == Product::fp16_sums) return make_product<Product::fp16_sums, Element>();
    if (product == Product::sparse) return make_product<Product::sparse, Element>();
    return make_product<Product::plain, Element>();
  });
}

}  // namespace flopstat::kernels
