// Work that only probes can count, and ways in which they could harm a program.
#include <array>
#include <atomic>
#include <vector>

#include "graph.cuh"
#include "scenario.cuh"

namespace workloads {
namespace {

constexpr int blocks = 132;
constexpr int threads = 256;
constexpr int grid_threads = blocks * threads;

__constant__ int rounds_to_do;
__device__ unsigned launches_seen;

__device__ float& own(float* out) { return out[(blockIdx.x * blockDim.x) + threadIdx.x]; }

__global__ void rounds_from_a_table(float* out, const int* table, const unsigned* turn) {
  own(out) = two_variable_chain(own(out), 0.5F, table[*turn % 7]);
}

__global__ void next_turn(unsigned* turn) { ++*turn; }

__global__ void await_flag(const volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void rounds_from_a_constant(float* out) {
  own(out) = two_variable_chain(own(out), 0.5F, rounds_to_do);
  __threadfence();
  if (blockIdx.x + threadIdx.x == 0) launches_seen += rounds_to_do;
}

__global__ void prints_midway(float* out, int rounds) {
  own(out) = two_variable_chain(own(out), 0.5F, rounds);
  if (blockIdx.x + threadIdx.x == 0) printf("rounds %d\n", rounds);
  own(out) = two_variable_chain(own(out), 0.5F, rounds);
}

__global__ void go_on_until_seven(cudaGraphConditionalHandle handle, unsigned* turn) {
  cudaGraphSetConditional(handle, ++*turn % 7 != 0 ? 1 : 0);
}

// Every launch has the same arguments.
template <bool in_a_graph>
void routed(int repeats) {
  const std::vector<int> rounds = {900, 900, 900, 900, 20, 7000, 3100};
  const DeviceArray<float> out(grid_threads);
  const DeviceArray<int> table(rounds);
  const DeviceArray<unsigned> turn(1);
  const auto body = [&] {
    rounds_from_a_table<<<blocks, threads, 0, cudaStreamPerThread>>>(out.data(), table.data(), turn.data());
    next_turn<<<1, 1, 0, cudaStreamPerThread>>>(turn.data());
  };
  if constexpr (in_a_graph) {
    Graph(body).replay(repeats);
  } else {
    for (int repeat = 0; repeat < repeats; ++repeat) body();
  }
  double flops = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) flops += chain_flops(grid_threads, rounds.at(repeat % 7));
  say("fp32", flops);
}

void changing_constant(int repeats) {
  const DeviceArray<float> out(grid_threads);
  double flops = 0;
  for (int rounds = 1; rounds <= repeats; ++rounds) {
    check(cudaMemcpyToSymbolAsync(rounds_to_do, &rounds, sizeof rounds));
    rounds_from_a_constant<<<blocks, threads>>>(out.data());
    flops += chain_flops(grid_threads, rounds);
  }
  unsigned seen = 0;
  check(cudaMemcpyFromSymbol(&seen, launches_seen, sizeof seen));
  say("result", seen);
  say("fp32", flops);
}

void printing_midway(int rounds) {
  const DeviceArray<float> out(grid_threads);
  prints_midway<<<blocks, threads>>>(out.data(), rounds);
  check(cudaDeviceSynchronize());
  say("fp32", 2 * chain_flops(grid_threads, rounds));
}

void loop_in_a_graph(int repeats) {
  const DeviceArray<float> out(grid_threads);
  const DeviceArray<unsigned> turn(1);
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0));
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
  check(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif
  cudaGraph_t body = loop.conditional.phGraph_out[0];
  check(cudaStreamBeginCaptureToGraph(cudaStreamPerThread, body, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeGlobal));
  chain<<<blocks, threads, 0, cudaStreamPerThread>>>(out.data(), 0.5F, 0.5F, 1000);
  go_on_until_seven<<<1, 1, 0, cudaStreamPerThread>>>(loop.conditional.handle, turn.data());
  check(cudaStreamEndCapture(cudaStreamPerThread, &body));
  cudaGraphExec_t runnable = nullptr;
  check(cudaGraphInstantiate(&runnable, graph));
  for (int repeat = 0; repeat < repeats; ++repeat) check(cudaGraphLaunch(runnable, cudaStreamPerThread));
  check(cudaStreamSynchronize(cudaStreamPerThread));
  say("result", turn.to_host().front());
  say("fp32", 7 * repeats * chain_flops(grid_threads, 1000));
}

// It is launched behind a kernel that waits for the host, with a memset and a copy among its nodes. Then the
// program points the copy elsewhere.
void graph_with_copies(int repeats) {
  const DeviceArray<float> out(grid_threads);
  const DeviceArray<unsigned> turns(3);
  unsigned* const turn = turns.data();
  int* flag = nullptr;
  check(cudaMallocHost(&flag, sizeof *flag));
  *flag = 0;
  const Graph graph([&] {
    check(cudaMemsetAsync(out.data(), 0, grid_threads * sizeof(float), cudaStreamPerThread));
    chain<<<blocks, threads, 0, cudaStreamPerThread>>>(out.data(), 0.5F, 0.5F, 3000);
    next_turn<<<1, 1, 0, cudaStreamPerThread>>>(turn);
    check(cudaMemcpyAsync(turn + 1, turn, sizeof *turn, cudaMemcpyDeviceToDevice, cudaStreamPerThread));
  });
  await_flag<<<1, 1, 0, cudaStreamPerThread>>>(flag);
  constexpr int queued = 20;
  for (int launch = 0; launch < queued; ++launch) graph.launch();
  std::atomic_ref(*flag).store(1);
  graph.replay(repeats - queued);

  std::array<cudaGraphNode_t, 4> nodes{};
  std::size_t count = nodes.size();
  check(cudaGraphGetNodes(graph.source, nodes.data(), &count));
  check(cudaGraphExecMemcpyNodeSetParams1D(graph.runnable, nodes.back(), turn + 2, turn, sizeof *turn,
                                           cudaMemcpyDeviceToDevice));
  graph.replay(repeats);
  say("first", turns.to_host().at(1));
  say("second", turns.to_host().at(2));
  say("fp32", 2 * repeats * chain_flops(grid_threads, 3000));
}

// It finds a node by its kernel, and changes one argument in the executable.
void graph_edited_in_place(int repeats) {
  const DeviceArray<float> out(grid_threads);
  const Graph graph([&] { chain<<<blocks, threads, 0, cudaStreamPerThread>>>(out.data(), 0.5F, 0.5F, 1); });
  cudaGraphNode_t node = nullptr;
  std::size_t nodes = 1;
  check(cudaGraphGetNodes(graph.source, &node, &nodes));
  double flops = 0;
  int found = 0;
  for (int rounds = 1; rounds <= repeats; ++rounds) {
    cudaKernelNodeParams parameters{};
    check(cudaGraphKernelNodeGetParams(node, &parameters));
    found += parameters.func == reinterpret_cast<void*>(chain<float>) ? 1 : 0;
    std::array arguments = {parameters.kernelParams[0], parameters.kernelParams[1],
                            parameters.kernelParams[2], static_cast<void*>(&rounds)};
    parameters.kernelParams = arguments.data();
    check(cudaGraphExecKernelNodeSetParams(graph.runnable, node, &parameters));
    graph.launch();
    flops += chain_flops(grid_threads, rounds);
  }
  say("result", found);
  say("fp32", flops);
}

}  // namespace

Scenarios probe_scenarios() {
  return {{"routed", routed<false>},
          {"routed_graph", routed<true>},
          {"changing_constant", changing_constant},
          {"printing_midway", printing_midway},
          {"loop_in_a_graph", loop_in_a_graph},
          {"graph_with_copies", graph_with_copies},
          {"graph_edited_in_place", graph_edited_in_place}};
}

}  // namespace workloads
