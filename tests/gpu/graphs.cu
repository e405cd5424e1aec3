// CUDA graphs, and work that is set in device memory.
#include <array>
#include <functional>

#include "graph.cuh"
#include "scenario.cuh"

namespace workloads {
namespace {

constexpr int blocks = 132;
constexpr int threads = 256;
constexpr int grid_threads = blocks * threads;

__global__ void set_rounds(int* rounds, int value) { *rounds = value; }

__global__ void rounds_from_memory(float* out, const int* rounds) {
  out[(blockIdx.x * blockDim.x) + threadIdx.x] = two_variable_chain(out[0], out[1], *rounds);
}

// These two do not commute, so their result shows a node that was skipped, repeated or moved.
__global__ void times_three(unsigned* value) { *value *= 3; }
__global__ void plus_one(unsigned* value) { *value += 1; }

void launch_chain(const DeviceArray<float>& out, int rounds) {
  chain<<<blocks, threads, 0, cudaStreamPerThread>>>(out.data(), 0.5F, 0.5F, rounds);
}

template <int warm_ups>
void captured(int repeats) {
  const DeviceArray<float> out(grid_threads);
  const DeviceArray<unsigned> value(1);
  const auto body = [&] {
    launch_chain(out, 1000);
    plus_one<<<1, 1, 0, cudaStreamPerThread>>>(value.data());
    launch_chain(out, 7000);
    times_three<<<1, 1, 0, cudaStreamPerThread>>>(value.data());
  };
  for (int warm_up = 0; warm_up < warm_ups; ++warm_up) body();
  Graph(body).replay(repeats);
  say("result", value.to_host().front());
  say("fp32", (chain_flops(grid_threads, 1000) + chain_flops(grid_threads, 7000)) * (warm_ups + repeats));
}

void built_and_updated(int repeats) {
  const DeviceArray<float> out(grid_threads);
  for (const int warm_up : {1000, 7000}) launch_chain(out, warm_up);
  float* data = out.data();
  float half = 0.5F;
  int rounds = 1000;
  std::array<void*, 4> arguments = {static_cast<void*>(&data), &half, &half, &rounds};
  const cudaKernelNodeParams values{
      reinterpret_cast<void*>(chain<float>), blocks, threads, 0, arguments.data(), nullptr};
  cudaGraph_t source = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check(cudaGraphCreate(&source, 0));
  check(cudaGraphAddKernelNode(&node, source, nullptr, 0, &values));
  check(cudaGraphInstantiate(&runnable, source));
  for (int repeat = 0; repeat < 2 * repeats; ++repeat) {
    if (repeat == repeats) {
      rounds = 7000;
      check(cudaGraphExecKernelNodeSetParams(runnable, node, &values));
    }
    check(cudaGraphLaunch(runnable, cudaStreamPerThread));
  }
  check(cudaDeviceSynchronize());
  say("fp32", (chain_flops(grid_threads, 1000) + chain_flops(grid_threads, 7000)) * (1 + repeats));
}

void growing_graph(int repeats) {
  const DeviceArray<float> out(grid_threads);
  const DeviceArray<int> rounds(1);
  const auto body = [&] {
    rounds_from_memory<<<blocks, threads, 0, cudaStreamPerThread>>>(out.data(), rounds.data());
  };
  set_rounds<<<1, 1, 0, cudaStreamPerThread>>>(rounds.data(), 5000);
  body();
  const Graph graph(body);
  graph.replay(repeats);
  set_rounds<<<1, 1, 0, cudaStreamPerThread>>>(rounds.data(), 50'000);
  graph.replay(repeats);
  say("fp32",
      (chain_flops(grid_threads, 5000) * (1 + repeats)) + (chain_flops(grid_threads, 50'000) * repeats));
}

void launch_with_stored_rounds(int block_count, int thread_count, int repeats,
                               const std::function<int(int)>& rounds_at) {
  const DeviceArray<float> out(static_cast<std::size_t>(block_count) * thread_count);
  const DeviceArray<int> rounds(1);
  double flops = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const int now = rounds_at(repeat);
    check(cudaMemcpy(rounds.data(), &now, sizeof now, cudaMemcpyHostToDevice));
    rounds_from_memory<<<block_count, thread_count>>>(out.data(), rounds.data());
    flops += chain_flops(block_count * thread_count, now);
  }
  check(cudaDeviceSynchronize());
  say("fp32", flops);
}

// The same launch does ten times the work in the second half of the run.
void growing(int repeats) {
  launch_with_stored_rounds(48, 192, repeats,
                            [&](int repeat) { return repeat < repeats / 2 ? 25000 : 250000; });
}

void ramp(int repeats) {
  constexpr int fewest = 2000;
  launch_with_stored_rounds(blocks, threads, repeats,
                            [&](int repeat) { return fewest + (99 * fewest / repeats * repeat); });
}

}  // namespace

Scenarios graph_scenarios() {
  return {{"warm_graph", captured<1>},      {"cold_graph", captured<0>}, {"updated_graph", built_and_updated},
          {"growing_graph", growing_graph}, {"growing", growing},        {"ramp", ramp}};
}

}  // namespace workloads
