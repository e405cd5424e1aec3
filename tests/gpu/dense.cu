// Steps of many brief kernels, of which flopstat traces only some.
#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include "graph.cuh"

namespace workloads {
namespace {

constexpr int blocks = 32;
constexpr int threads = 128;
constexpr int grid_threads = blocks * threads;
constexpr int layers = 100;
constexpr int rounds = 500;

__global__ void next_in_sequence(unsigned* value) { *value = (*value * 3) + 1; }

__global__ void set_length(int* length, int value) { *length = value; }

__global__ void chain_of_length(float* out, const int* length) {
  out[(blockIdx.x * blockDim.x) + threadIdx.x] = two_variable_chain(out[0], out[1], *length);
}

class Model {
 public:
  explicit Model(int first_length) { set(first_length); }

  void set(int length) { set_length<<<1, 1, 0, cudaStreamPerThread>>>(length_.data(), length); }

  // Half of its kernels go to `branch`.
  void step(cudaStream_t branch = cudaStreamPerThread) const {
    cudaStream_t own = cudaStreamPerThread;
    check(cudaMemsetAsync(out_.data(), 0, sizeof(float), own));
    if (branch != own) follow(branch, own);
    for (int layer = 0; layer < layers; ++layer) {
      chain<<<blocks, threads, 0, branch>>>(out_.data(), 0.5F, 0.5F, rounds);
      chain_of_length<<<blocks, threads, 0, own>>>(out_.data(), length_.data());
    }
    if (branch != own) follow(own, branch);
    // Fewer would make each layer a step.
    for (int last = 0; last < 4; ++last) next_in_sequence<<<1, 1, 0, own>>>(value_.data());
    check(cudaMemcpyAsync(value_.data() + 1, value_.data(), sizeof(unsigned), cudaMemcpyDeviceToDevice, own));
  }

  void say_totals(int steps, double lengths) const {
    check(cudaDeviceSynchronize());
    say("result", value_.to_host().back());
    say("fp32", layers * ((steps * (chain_flops(grid_threads, rounds) + grid_threads)) +
                          (4 * lengths * grid_threads)));
  }

 private:
  static void follow(cudaStream_t stream, cudaStream_t other) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event));
    check(cudaEventRecord(event, other));
    check(cudaStreamWaitEvent(stream, event));
    check(cudaEventDestroy(event));
  }

  DeviceArray<float> out_{grid_threads};
  DeviceArray<int> length_{1};
  DeviceArray<unsigned> value_{2};
};

// Waits for the GPU after every `queued` steps.
void time_steps(int steps, int queued, const std::function<void(int)>& step) {
  std::vector<double> times;
  for (int done = 0; done < steps; done += queued) {
    const auto start = std::chrono::steady_clock::now();
    for (int next = done; next < done + queued; ++next) step(next);
    check(cudaStreamSynchronize(cudaStreamPerThread));
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / queued);
  }
  std::ranges::sort(times);
  say("step", times[times.size() / 2]);
}

template <int queued, bool with_branch>
void graph_steps(int steps) {
  const Model model(rounds);
  cudaStream_t branch = with_branch ? new_stream() : cudaStreamPerThread;
  const Graph graph([&] { model.step(branch); });
  time_steps(steps, queued, [&](int) { graph.launch(); });
  model.say_totals(steps, 1.0 * steps * rounds);
}

void growing_steps(int steps) {
  Model model(rounds);
  const Graph graph([&] { model.step(); });
  time_steps(steps, 1, [&](int step) {
    if (step == steps * 3 / 4) model.set(10 * rounds);
    graph.launch();
  });
  model.say_totals(steps, (0.75 + (0.25 * 10)) * steps * rounds);
}

void beside_a_thread(int steps) {
  const DeviceArray<unsigned> value(1);
  const std::jthread other([&] {
    for (int step = 0; step < steps; ++step) {
      next_in_sequence<<<1, 1, 0, cudaStreamPerThread>>>(value.data());
      std::this_thread::sleep_for(std::chrono::microseconds(300));
    }
    check(cudaStreamSynchronize(cudaStreamPerThread));
  });
  graph_steps<100, false>(steps);
}

// Two threads copy from the host, each once for every step.
template <int queued>
void beside_copies(int steps) {
  const Model model(rounds);
  const Graph graph([&] { model.step(); });
  const std::vector<char> on_host(4096);
  const DeviceArray<char> input(on_host.size());
  const auto load = [&](std::size_t bytes) {
    check(cudaMemcpyAsync(input.data(), on_host.data(), bytes, cudaMemcpyHostToDevice, cudaStreamPerThread));
  };
  const std::jthread loader([&] {
    for (int step = 0; step < steps; ++step) {
      load(on_host.size());
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
    check(cudaStreamSynchronize(cudaStreamPerThread));
  });
  time_steps(steps, queued, [&](int) {
    load(1);
    graph.launch();
  });
  model.say_totals(steps, 1.0 * steps * rounds);
}

void eager_steps(int steps) {
  constexpr int length = 40 * rounds;
  const Model model(length);
  time_steps(steps, 4, [&](int) { model.step(); });
  model.say_totals(steps, 1.0 * steps * length);
}

}  // namespace

Scenarios dense_scenarios() {
  return {{"dense_graph", graph_steps<1, false>},   {"dense_queue", graph_steps<100, false>},
          {"dense_branches", graph_steps<1, true>}, {"dense_growth", growing_steps},
          {"dense_threads", beside_a_thread},       {"dense_eager", eager_steps},
          {"dense_copies", beside_copies<1>},       {"dense_queued_copies", beside_copies<100>}};
}

}  // namespace workloads
