// Compiled as relocatable code, as a program that calls NVSHMEM or launches from its kernels must be.
__device__ void nvshmemi_transfer_rma_p(float* target, float value, int peer);

namespace {

__device__ __noinline__ float halve(float value) { return value / 2; }

__device__ __noinline__ void send_to_all(float* data, int peers) {
  for (int peer = 0; peer < peers; ++peer) nvshmemi_transfer_rma_p(data, halve(*data), peer);
}

__device__ __noinline__ int peek(const volatile int* flag) { return *flag; }

}  // namespace

extern "C" {

__global__ void sends(float* data) { nvshmemi_transfer_rma_p(data, *data, 0); }
__global__ void sends_by_a_helper(float* data, int peers) { send_to_all(data, peers); }
__global__ void keeps_to_itself(float* data) { *data = halve(*data); }
__global__ void waits_by_a_helper(const int* flag) {
  while (peek(flag) == 0) __nanosleep(100);
}
// NOLINTNEXTLINE(modernize-use-nullptr): in the code that clang makes for the launch
__global__ void launches_a_child(float* data) { keeps_to_itself<<<1, 1>>>(data); }
__global__ void launches_a_graph(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}

}  // extern "C"
