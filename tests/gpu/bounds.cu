// Kernels and copies whose limit is known.
#include <array>

#include "scenario.cuh"

namespace workloads {
namespace {

constexpr int threads = 256;

__global__ void stream_triad(double* a, const double* b, const double* c) {
  const unsigned index = (blockIdx.x * blockDim.x) + threadIdx.x;
  a[index] = fma(3.0, b[index], c[index]);
}

template <bool fused>
__device__ void eight_chains(float* out, float step, int rounds) {
  float values[8];
  for (int chain = 0; chain < 8; ++chain) values[chain] = step * static_cast<float>(chain + threadIdx.x);
#pragma unroll 32
  for (int round = 0; round < rounds; ++round) {
    for (float& value : values) value = fused ? fmaf(value, step, step) : value + step;
  }
  for (const float value : values) out[threadIdx.x] += value;
}

__global__ void add_only(float* out, float step, int rounds) { eight_chains<false>(out, step, rounds); }
__global__ void one_block(float* out, float step, int rounds) { eight_chains<true>(out, step, rounds); }

// Each thread waits for one load before it can ask for the next.
__global__ void pointer_chase(int* next, int hops) {
  int at = 0;
  for (int hop = 0; hop < hops; ++hop) at = __ldcg(next + at);
  if (at != 0) *next = at;
}

__global__ void reread(float4* values, unsigned size, unsigned rounds) {
  const unsigned stride = gridDim.x * blockDim.x;
  float sum = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    const unsigned first = (((blockIdx.x + round) * blockDim.x) + threadIdx.x) % stride;
    for (unsigned index = first; index < size; index += stride) {
      const float4 value = __ldcg(values + index);
      sum += value.x + value.y + value.z + value.w;
    }
  }
  if (sum != 0) values->x = sum;
}

__global__ void stray_double(float* values) {
  values[threadIdx.x] = static_cast<float>(two_variable_chain(values[0], values[1], 100) * 0.1);
}

void bounds(int repeats) {
  constexpr int size = 1 << 26;
  constexpr int cached_bytes = 1 << 24;
  constexpr int many_blocks = 4096;
  const std::array<DeviceArray<double>, 3> arrays = {DeviceArray<double>(size), DeviceArray<double>(size),
                                                     DeviceArray<double>(size)};
  const DeviceArray<float> out(threads);
  const DeviceArray<float4> zeros(cached_bytes / sizeof(float4));
  for (int repeat = 0; repeat < repeats; ++repeat) {
    stream_triad<<<size / threads, threads>>>(arrays[0].data(), arrays[1].data(), arrays[2].data());
    add_only<<<4 * many_blocks, threads>>>(out.data(), 0.5F, 2048);
    one_block<<<1, threads>>>(out.data(), 0.5F, 16384);
    pointer_chase<<<256, 128>>>(reinterpret_cast<int*>(zeros.data()), 1000);
    reread<<<1024, threads>>>(zeros.data(), cached_bytes / sizeof(float4), 100);
    stray_double<<<1, threads>>>(out.data());
  }
}

// Some of the copies fall between counted launches.
void copies(int repeats) {
  constexpr std::size_t up = 1U << 26U;
  constexpr std::size_t down = 1U << 20U;
  const DeviceArray<float> device(up / sizeof(float));
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, up));
  for (int repeat = 0; repeat < repeats; ++repeat) {
    check(cudaMemcpy(device.data(), pinned, up, cudaMemcpyHostToDevice));
    chain<<<48, threads>>>(device.data(), 0.5F, 0.5F, 1000);
    check(cudaMemcpy(pinned, device.data(), down, cudaMemcpyDeviceToHost));
  }
  check(cudaFreeHost(pinned));
  say("to_device", 1.0 * up * repeats);
  say("to_host", 1.0 * down * repeats);
  say("fp32", chain_flops(48 * threads, 1000) * repeats);
}

}  // namespace

Scenarios bound_scenarios() { return {{"bounds", bounds}, {"copies", copies}}; }

}  // namespace workloads
