// Runs the kernels of the patcher's corpus that need -rdc=true, and prints a digest of each one's results.
#include <cuda_runtime.h>

#include <cstdio>
#include <functional>
#include <numeric>
#include <string_view>
#include <vector>

#include "../sass/corpus/linked.cu"  // NOLINT(bugprone-suspicious-include)

int main() {
  constexpr int blocks = 40;
  constexpr int launches = 20;
  std::vector<double> values(std::size_t{blocks} * block_threads);
  const std::size_t bytes = values.size() * sizeof(double);
  double* on_device = nullptr;
  cudaMalloc(&on_device, bytes);
  // A copy with variables of its own would not see these.
  const double changed[] = {0.75, 13, 17};
  cudaMemcpyToSymbol(offset, changed, sizeof(double));
  cudaMemcpyToSymbol(own, &changed[1], sizeof own);
  cudaMemcpyToSymbol(weights, changed, sizeof changed);
  managed_factor = 2;

  int index = 0;
  for (const auto kernel : {calls_nothing, divides, calls_a_loop, only_its_callee_counts, only_it_counts,
                            neither_counts, recurses, reads_variables, shares_memory, leaves_in_a_callee,
                            may_print, switches, passes_a_constant, loops_on_a_result}) {
    std::size_t digest = 0;
    for (int launch = 0; launch < launches; ++launch) {
      std::iota(values.begin(), values.end(), 1);
      cudaMemcpy(on_device, values.data(), bytes, cudaMemcpyHostToDevice);
      kernel<<<blocks, block_threads>>>(on_device, 9);
      if (cudaMemcpy(values.data(), on_device, bytes, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
      digest += std::hash<std::string_view>{}({reinterpret_cast<const char*>(values.data()), bytes});
    }
    std::printf("digest%d %zu\n", index++, digest >> 16U);
  }
}
