// Each kernel writes one word for each thread, from `rounds` rounds of arithmetic that the compiler may
// neither fuse nor drop.
#include "probe_cases.hpp"
#include "runtime.cuh"

// Only some toolkits have its header.
extern "C" cudaError_t cudaProfilerStart();  // NOLINT(readability-identifier-naming)

#define FLOPSTAT_CASE(name) extern "C" __global__ void name(unsigned* out, const int* rounds, float one)

namespace flopstat::kernels::probed {

constexpr int blocks = 300;
constexpr int threads = 128;
constexpr int partial_threads = 100;  // leaves a warp with 4

namespace {

__device__ unsigned thread_number() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

__device__ float scale_in_memory;
__constant__ float offsets[8];

}  // namespace

// Trip counts differ within a warp, and its threads leave at different places.
FLOPSTAT_CASE(probe_divergence) {
  const unsigned me = thread_number();
  if (threadIdx.x % 7 == 0) return;
  auto value = __uint2float_rn(me);
  for (int round = 0; round < *rounds + static_cast<int>(threadIdx.x % 5); ++round)
    value = __fmaf_rn(value, one, one);
  out[me] = __float_as_uint(value);
  if (threadIdx.x % 3 == 0) return;
  out[me] = __float_as_uint(__fadd_rn(value, one));
}

FLOPSTAT_CASE(probe_predication) {
  const unsigned me = thread_number();
  auto value = __uint2float_rn(me);
  for (int round = 0; round < *rounds; ++round) {
    asm volatile(
        "{.reg .pred odd; setp.ne.u32 odd, %2, 0; @odd mul.rn.f32 %0, %0, %1; @!odd add.rn.f32 %0, %0, %1;}"
        : "+f"(value)
        : "f"(one), "r"(me % 4));
  }
  out[me] = __float_as_uint(value);
}

FLOPSTAT_CASE(probe_precisions) {
  const unsigned me = thread_number();
  const double wide_one = one;
  double wide = me;
  unsigned halves = 0x3c003c00U + (me % 8);
  for (int round = 0; round < *rounds; ++round) {
    wide = __fma_rn(__dmul_rn(__dadd_rn(wide, wide_one), wide_one), wide_one, wide_one);
    asm volatile("fma.rn.f16x2 %0, %0, %1, %0;" : "+r"(halves) : "r"(me % 64));
  }
  out[me] = halves ^ static_cast<unsigned>(__double2loint(wide) ^ __double2hiint(wide));
}

FLOPSTAT_CASE(probe_variables) {
  const unsigned me = thread_number();
  atomicAdd(reinterpret_cast<float*>(out + me), __fmaf_rn(scale_in_memory, one, offsets[(me + *rounds) % 8]));
}

FLOPSTAT_CASE(probe_warp_products) {
  const unsigned me = thread_number();
  const unsigned a = me % 2 * 0x3c00U;
  float sums[4] = {one, one, one, one};
  double wide[2] = {};
  int whole[4] = {};
#define FLOPSTAT_PRODUCT(shape_and_types, constraint, into)                                                 \
  asm volatile("mma.sync.aligned." shape_and_types " {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};" \
               : constraint((into)[0]), constraint((into)[1]), constraint((into)[2]), constraint((into)[3]) \
               : "r"(a))
  for (int round = 0; round < *rounds; ++round) {
#if __CUDA_ARCH__ < 800
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a));
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%2}, {%0,%1};"
                 : "+r"(whole[0]), "+r"(whole[1])
                 : "r"(a));
#else
    FLOPSTAT_PRODUCT("m16n8k16.row.col.f32.f16.f16.f32", "+f", sums);
    FLOPSTAT_PRODUCT("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", sums);
    FLOPSTAT_PRODUCT("m16n8k8.row.col.f32.tf32.tf32.f32", "+f", sums);
    FLOPSTAT_PRODUCT("m16n8k32.row.col.s32.s8.s8.s32", "+r", whole);
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};"
                 : "+d"(wide[0]), "+d"(wide[1])
                 : "d"(__uint2double_rn(me % 2)));
#endif
  }
#undef FLOPSTAT_PRODUCT
  out[me] = __float_as_uint(sums[0]) ^ static_cast<unsigned>(whole[0] ^ __double2hiint(wide[0]));
}

}  // namespace flopstat::kernels::probed

#undef FLOPSTAT_CASE

namespace flopstat::kernels {
namespace {

using namespace probed;

constexpr int rounds = 37;

struct Launch {
  std::string_view symbol;
  void (*kernel)(unsigned*, const int*, float);
  int threads;
};

// In the order of probe_cases.
const std::vector<Launch>& launches() {
  static const std::vector<Launch> all = {{"probe_divergence", probe_divergence, partial_threads},
                                          {"probe_predication", probe_predication, partial_threads},
                                          {"probe_precisions", probe_precisions, threads},
                                          {"probe_variables", probe_variables, partial_threads},
                                          {"probe_warp_products", probe_warp_products, threads}};
  return all;
}

std::vector<unsigned> output_of(const Launch& launch) {
  const DeviceArray<unsigned> out(std::size_t{blocks} * threads);
  const DeviceArray<int> trips(std::vector{rounds});
  launch.kernel<<<blocks, launch.threads>>>(out.data(), trips.data(), 1);
  check(cudaGetLastError());
  return out.to_host();
}

}  // namespace

std::vector<ProbeCase> probe_cases(int capability) {
  constexpr int ampere = 80;
  std::vector<ProbeCase> cases;
  for (const Launch& launch : launches()) cases.push_back({launch.symbol, {}});
  for (int thread = 0; thread < partial_threads; ++thread) {
    if (thread % 7 == 0) continue;
    cases[0].counts[Counter::ffma] += blocks * (rounds + (thread % 5));
    cases[0].counts[Counter::fadd] += thread % 3 == 0 ? 0 : blocks;
  }
  constexpr double partial = 1.0 * blocks * partial_threads;
  cases[1].counts[Counter::fmul] = partial * rounds * 3 / 4;
  cases[1].counts[Counter::fadd] = partial * rounds / 4;
  constexpr double each_round = 1.0 * blocks * threads * rounds;
  for (const Counter counter : {Counter::dadd, Counter::dmul, Counter::dfma, Counter::hfma})
    cases[2].counts[counter] = each_round;
  cases[3].counts[Counter::ffma] = cases[3].counts[Counter::atomic_fp32] = partial;
  const auto products = [](double m, double k) { return each_round / 32 * 2 * m * 8 * k; };
  if (capability < ampere) {
    cases[4].counts[Counter::tensor_fp16] = products(16, 8);
    cases[4].counts[Counter::tensor_int8] = products(8, 16);
    return cases;
  }
  cases[4].counts[Counter::tensor_fp16] = cases[4].counts[Counter::tensor_bf16] = products(16, 16);
  cases[4].counts[Counter::tensor_tf32] = products(16, 8);
  cases[4].counts[Counter::tensor_int8] = products(16, 32);
  cases[4].counts[Counter::tensor_fp64] = products(8, 4);
  return cases;
}

std::vector<std::string_view> run_probe_cases() {
  // A copy that had variables of its own would not see these.
  const float scale = 3;
  const float values[8] = {1, 2, 3, 5, 8, 13, 21, 34};
  check(cudaMemcpyToSymbol(scale_in_memory, &scale, sizeof scale));
  check(cudaMemcpyToSymbol(offsets, values, sizeof values));
  std::vector<std::vector<unsigned>> plain;
  for (const Launch& launch : launches()) plain.push_back(output_of(launch));
  check(cudaProfilerStart());
  std::vector<std::string_view> differing;
  for (auto expected = plain.begin(); const Launch& launch : launches()) {
    try {
      if (output_of(launch) != *expected++) differing.push_back(launch.symbol);
    } catch (const std::runtime_error&) {
      return {launch.symbol};
    }
  }
  return differing;
}

}  // namespace flopstat::kernels
