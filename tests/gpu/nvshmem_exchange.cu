// Arithmetic between NVSHMEM exchanges. One GPU allows one PE, which sends to itself.
// Its test compiles it, since the build does not need NVSHMEM.
#include <nvshmem.h>
#include <nvshmemx.h>

#include <cstdio>

namespace {

// Long enough to be worth counting beside NVSHMEM's own start.
__global__ void increment(float* value) {
  float sum = *value;
  for (int step = 0; step < 1 << 16U; ++step) sum += 1;
  *value = sum;
}

__global__ void send([[maybe_unused]] float* target, [[maybe_unused]] const float* value) {
#ifdef __CUDA_ARCH__  // only then do the headers declare it for a kernel
  nvshmem_float_p(target, *value, 0);
#endif
}

}  // namespace

int main() {
  cudaSetDevice(0);
  nvshmem_init();
  auto* const values = static_cast<float*>(nvshmem_calloc(2, sizeof(float)));
  for (int round = 0; round < 40; ++round) {
    increment<<<1, 1>>>(values);
    send<<<1, 1>>>(values + 1, values);
    nvshmemx_barrier_all_on_stream(nullptr);
  }
  float received = 0;
  cudaMemcpy(&received, values + 1, sizeof received, cudaMemcpyDefault);
  std::printf("received %.0f\n", received);
  nvshmem_finalize();
}
