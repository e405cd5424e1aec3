// Nearly all the arithmetic is in a graph that the GPU launches.
#include <cuda_runtime.h>

namespace {

__global__ void work(float* out, int steps) {
  float value = out[threadIdx.x];
  for (int step = 0; step < steps; ++step) value = fmaf(value, value, 1);
  out[threadIdx.x] = value;
}

__global__ void parent(cudaGraphExec_t graph) { cudaGraphLaunch(graph, cudaStreamGraphFireAndForget); }

template <class Launch>
cudaGraphExec_t graph_of(cudaStream_t stream, const Launch& launch) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagDeviceLaunch);
  cudaGraphUpload(executable, stream);
  return executable;
}

}  // namespace

int main() {
  float* out = nullptr;
  cudaStream_t stream = nullptr;
  cudaMalloc(&out, 256 * sizeof *out);
  cudaStreamCreate(&stream);
  work<<<1, 256, 0, stream>>>(out, 10);
  // NOLINTBEGIN(modernize-use-nullptr): in the code that clang makes for a launch
  cudaGraphExec_t child = graph_of(stream, [&] { work<<<1056, 256, 0, stream>>>(out, 4000); });
  cudaGraphExec_t outer = graph_of(stream, [&] { parent<<<1, 1, 0, stream>>>(child); });
  // NOLINTEND(modernize-use-nullptr)
  for (int launch = 0; launch < 100; ++launch) cudaGraphLaunch(outer, stream);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
