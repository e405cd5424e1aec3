// Ordinary CUDA programs for the GPU tests, in one executable that knows nothing about flopstat.
// Each prints "name value" lines: what it computed, what it should cost, and how long it took by its own
// clock.
#pragma once

#include <cstdio>
#include <map>
#include <string>

#include "runtime.cuh"

namespace workloads {

using flopstat::kernels::check;
using flopstat::kernels::DeviceArray;
using flopstat::kernels::Event;

using Scenario = void (*)(int repeats);
using Scenarios = std::map<std::string, Scenario>;

Scenarios bound_scenarios();
Scenarios counting_scenarios();
Scenarios dense_scenarios();
Scenarios tensor_scenarios();
Scenarios graph_scenarios();
Scenarios guest_scenarios();
Scenarios kill_scenarios();
Scenarios launch_scenarios();
Scenarios lifetime_scenarios();
Scenarios probe_scenarios();
Scenarios region_scenarios();

inline void say(const char* name, double value) { std::printf("%s %.17g\n", name, value); }

// 4 FLOPs a round and 1 at the end.
template <class T>
__device__ T two_variable_chain(T a, T b, int rounds) {
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    a = fma(b, a, b);
    b = fma(a, b, a);
  }
  return a + b;
}

inline double chain_flops(double threads, int rounds) { return threads * ((4.0 * rounds) + 1); }

template <class T>
__global__ void chain(T* out, T a, T b, int rounds) {
  out[(blockIdx.x * blockDim.x) + threadIdx.x] = two_variable_chain(a, b, rounds);
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

}  // namespace workloads
