// Programs that use NVTX ranges or flopstat.h.
#include <nvtx3/nvToolsExt.h>

#include <chrono>

#include "flopstat/flopstat.h"
#include "scenario.cuh"

namespace workloads {
namespace {

constexpr unsigned blocks = 4096;
constexpr unsigned threads = 256;
constexpr std::size_t elements = std::size_t{blocks} * threads;

// 2 FLOPs an element for each round. The rounds are in device memory, so every launch has the same arguments.
template <class T>
__global__ void polynomial(T* values, T x, const int* rounds) {
  T& value = values[(blockIdx.x * blockDim.x) + threadIdx.x];
  T sum = value;
  for (int round = 0; round < *rounds; ++round) sum = fma(sum, x, x);
  value = sum;
}

class Polynomial {
 public:
  void launch(int rounds, int times) {
    check(cudaMemcpy(rounds_.data(), &rounds, sizeof rounds, cudaMemcpyHostToDevice));
    for (int time = 0; time < times; ++time)
      polynomial<<<blocks, threads>>>(values_.data(), 0.5F, rounds_.data());
  }
  void launch_in(const char* range, int rounds, int times) {
    nvtxRangePushA(range);
    launch(rounds, times);
    nvtxRangePop();
  }

 private:
  DeviceArray<float> values_{elements};
  DeviceArray<int> rounds_{1};
};

void two_ranges(int repeats) {
  Polynomial work;
  work.launch_in("2N", 1, repeats);
  work.launch_in("20N", 10, repeats);
  say("elements", elements);
}

void two_ranges_by_turns(int repeats) {
  Polynomial work;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    work.launch_in("2N", 1, 1);
    work.launch_in("20N", 10, 1);
  }
  say("elements", elements);
}

void own_totals(int repeats) {
  Polynomial work;
  work.launch(10, repeats);
  check(cudaDeviceSynchronize());
  flopstat_totals totals = FLOPSTAT_TOTALS_INIT;
  say("status", flopstat_read_totals(&totals));
  say("elements", elements);
  say("launches", static_cast<double>(totals.launches));
  say("gpu_seconds", totals.gpu_seconds);
  say("fp32", totals.fp32);
}

void steady_load(int seconds) {
  Polynomial work;
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  while (std::chrono::steady_clock::now() < end) work.launch(20'000, 10);
}

}  // namespace

Scenarios region_scenarios() {
  return {{"two_ranges", two_ranges},
          {"two_ranges_by_turns", two_ranges_by_turns},
          {"own_totals", own_totals},
          {"steady_load", steady_load}};
}

}  // namespace workloads
