// usage: launch_rate [LAUNCHES [same|changing|sizes|graph [persistent]]]
// Runs an empty kernel many times. Prints the microseconds that each launch took, the most MiB ever
// resident, and the MiB in use on the GPU at the end. A persistent kernel runs beside them, on another
// stream.
#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "runtime.cuh"

namespace {

using flopstat::kernels::check;

constexpr long batch = 1000;

__global__ void empty(long /*number*/) {}

__global__ void scale(float* value) {
  if (value != nullptr) *value *= 2;
}

__global__ void wait_for(const volatile int* flag) {
  while (*flag == 0) {
  }
}

// Returns what ends it.
std::function<void()> start_persistent_kernel() {
  int* flag = nullptr;
  check(cudaMallocHost(&flag, sizeof *flag));
  *flag = 0;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  wait_for<<<1, 1, 0, stream>>>(flag);
  return [flag] { std::atomic_ref(*flag).store(1); };
}

// What makes one batch of launches.
std::function<void()> launcher(const std::string& mode) {
  if (mode == "same" || mode == "changing") {
    return [number = 0L, step = mode == "same" ? 0 : 1]() mutable {
      for (long launch = 0; launch < batch; ++launch) empty<<<1, 32>>>(number += step);
    };
  }
  if (mode == "sizes") {
    // Each comes four times in a row, as in a model's layers.
    return [number = 0U]() mutable {
      for (long launch = 0; launch < batch; ++launch, ++number)
        scale<<<1 + (number / 4 % 512), 1 + (number / 4 / 512 % 512)>>>(nullptr);
    };
  }
  if (mode != "graph") throw std::invalid_argument("expected same, changing, sizes or graph, not " + mode);
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t graph = nullptr;
  int* words = nullptr;
  check(cudaMalloc(&words, 2 * sizeof(int)));
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  for (long node = 0; node < batch; ++node) {
    // Frameworks' graphs have memset and copy nodes, which are known to make tracers leak.
    if (node % 100 == 0) check(cudaMemsetAsync(words, 0, sizeof(int), cudaStreamPerThread));
    if (node % 100 == 50)
      check(cudaMemcpyAsync(words + 1, words, sizeof(int), cudaMemcpyDeviceToDevice, cudaStreamPerThread));
    empty<<<1, 32, 0, cudaStreamPerThread>>>(node);
  }
  check(cudaStreamEndCapture(cudaStreamPerThread, &captured));
  check(cudaGraphInstantiate(&graph, captured));
  return [graph] { check(cudaGraphLaunch(graph, cudaStreamPerThread)); };
}

double microseconds_per_launch(const std::function<void()>& launch_batch, long batches, bool persistent) {
  const std::function<void()> end_neighbour = persistent ? start_persistent_kernel() : [] {};
  const auto start = std::chrono::steady_clock::now();
  for (long done = 0; done < batches; ++done) launch_batch();
  end_neighbour();
  check(cudaDeviceSynchronize());
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(batches * batch);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const long launches = words.empty() ? 500'000 : std::stol(words[0]);
    const std::function<void()> launch_batch = launcher(words.size() > 1 ? words[1] : "same");
    microseconds_per_launch(launch_batch, 5, false);  // starts CUDA, and lets a profiler finish counting
    const double microseconds = microseconds_per_launch(launch_batch, launches / batch, words.size() > 2);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::size_t free_bytes = 0;
    std::size_t all_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &all_bytes));
    std::printf("%.3f %ld %zu\n", microseconds, usage.ru_maxrss / 1024, (all_bytes - free_bytes) >> 20U);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "launch_rate: %s\n", error.what()));
    return 1;
  }
  return 0;
}
