// usage: wasted_work [wasteful]
// A small program for the regression gate. Its wasteful version takes a tenth longer, at twice the FLOP/s.
#include <cstdio>
#include <string_view>

#include "runtime.cuh"

namespace {

constexpr int blocks = 32;
constexpr int threads = 128;
constexpr int steps = 200;

__global__ void fill(float* values) { values[(blockIdx.x * threads) + threadIdx.x] = 1; }

// With so few warps, each FMA waits for the one before it, so a second chain costs no time.
template <int chains>
__device__ float iterated(float start, float factor, int rounds) {
  float values[chains];
  for (int chain = 0; chain < chains; ++chain) values[chain] = start + static_cast<float>(chain);
#pragma unroll 100
  for (int round = 0; round < rounds; ++round) {
    for (float& value : values) value = fmaf(value, factor, 1);
  }
  return fminf(values[0], values[chains - 1]);
}

__global__ void relax(float* values, float factor, bool wasteful) {
  float& value = values[(blockIdx.x * threads) + threadIdx.x];
  value = wasteful ? iterated<2>(value, factor, 110'000) : iterated<1>(value, factor, 100'000);
}

// So short that its time jitters by more than the gate.
__global__ void halve(float* values) { values[threadIdx.x] *= 0.5F; }

}  // namespace

int main(int argc, char** argv) {
  using namespace flopstat::kernels;
  try {
    const bool wasteful = argc > 1 && std::string_view(argv[1]) == "wasteful";
    const DeviceArray<float> values(std::size_t{blocks} * threads);
    fill<<<blocks, threads>>>(values.data());
    for (int step = 0; step < steps; ++step) {
      relax<<<blocks, threads>>>(values.data(), 0.5F, wasteful);
      halve<<<1, threads>>>(values.data());
    }
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "wasted_work: %s\n", error.what()));
    return 1;
  }
  return 0;
}
