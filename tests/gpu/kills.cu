// Programs that are killed with work on the GPU.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <thread>
#include <vector>

#include "graph.cuh"
#include "small_chain.cuh"

namespace workloads {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Never lets the GPU run dry, and is killed after this many seconds.
void killed_while_busy(int seconds) {
  constexpr int long_rounds = 2000 * rounds;
  const DeviceArray<float> out(threads);
  const std::vector<Event> ends(4);
  const Clock::time_point start = Clock::now();
  std::size_t launches = 0;
  std::size_t five_seconds_before = 0;
  for (; Clock::now() < start + (seconds * 1s); ++launches) {
    ends[launches % ends.size()].wait();
    chain<<<1, threads>>>(out.data(), 0.5F, 0.5F, long_rounds);
    ends[launches % ends.size()].record();
    if (Clock::now() < start + ((seconds - 5) * 1s)) five_seconds_before = launches;
  }
  say("launches", static_cast<double>(launches));
  say("five_seconds_before", static_cast<double>(five_seconds_before));
  static_cast<void>(std::fflush(stdout));
  static_cast<void>(std::raise(SIGKILL));
}

__device__ void spin_for(long long microseconds) {
  const long long cycles = 2000 * microseconds;  // or longer, below 2 GHz
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void spin(int milliseconds) { spin_for(1000LL * milliseconds); }

// Its launches all look alike, however long they run.
__global__ void spin_as_told(const int* microseconds) { spin_for(*microseconds); }

std::jthread kill_after(int seconds) {
  return std::jthread([=] {
    std::this_thread::sleep_for(seconds * 1s);
    kill(getpid(), SIGKILL);
  });
}

// What waits for the queue: a new kernel, before it is counted or as it is loaded, or a call to the driver.
enum class Follower : std::uint8_t { none, loaded_kernel, unloaded_kernel, copy, free };

// Queues more work at once than can end before it is killed.
template <Follower follower, int milliseconds = 50>
void killed_with_a_long_queue(int seconds) {
  const DeviceArray<float> out(threads);
  cudaFuncAttributes loaded{};
  if (follower == Follower::loaded_kernel) check(cudaFuncGetAttributes(&loaded, chain<float>));
  spin<<<1, 1>>>(50);
  check(cudaDeviceSynchronize());
  const std::jthread killer = kill_after(seconds);
  for (int queued = 0; queued < 1100 * seconds; queued += milliseconds) spin<<<1, 1>>>(milliseconds);
  if (follower == Follower::loaded_kernel || follower == Follower::unloaded_kernel) launch_chain(out);
  float pageable = 0;
  if (follower == Follower::copy)
    check(cudaMemcpy(&pageable, out.data(), sizeof pageable, cudaMemcpyDefault));
  if (follower == Follower::free) const DeviceArray<float> freed_at_once(1);
}

enum class Burst : std::uint8_t { alone, as_one_graph, behind_another_stream, beside_another_thread };

// Launches that took 0.1 ms now take 50, and 8 s of them are queued at once.
template <Burst burst>
void killed_in_a_grown_burst(int seconds) {
  const DeviceArray<int> length(1);
  cudaStream_t stream = cudaStreamPerThread;
  std::optional<Graph> graph;
  const auto launch_burst = [&] {
    for (int launch = 0; launch < 160; ++launch) spin_as_told<<<1, 1, 0, stream>>>(length.data());
  };
  const auto queue = [&](int microseconds) {
    check(cudaMemcpyAsync(length.data(), &microseconds, sizeof microseconds, cudaMemcpyDefault, stream));
    graph ? graph->launch() : launch_burst();
  };
  if (burst == Burst::as_one_graph) graph = Graph(launch_burst);
  spin<<<1, 1, 0, stream>>>(0);
  for (int warm_up = 0; warm_up < 20; ++warm_up, std::this_thread::sleep_for(50ms)) queue(100);
  check(cudaDeviceSynchronize());

  const std::jthread killer = kill_after(seconds);
  const auto launch_long_kernel = [] { spin<<<1, 1, 0, new_stream()>>>(60'000); };
  if (burst == Burst::behind_another_stream) launch_long_kernel();
  if (burst == Burst::beside_another_thread) std::thread(launch_long_kernel).join();
  queue(50'000);
}

}  // namespace

Scenarios kill_scenarios() {
  return {{"killed_while_busy", killed_while_busy},
          {"killed_with_a_long_queue", killed_with_a_long_queue<Follower::none>},
          {"killed_behind_a_long_queue", killed_with_a_long_queue<Follower::loaded_kernel>},
          {"killed_in_a_lazy_load", killed_with_a_long_queue<Follower::unloaded_kernel>},
          {"killed_in_a_copy", killed_with_a_long_queue<Follower::copy>},
          {"killed_in_a_free", killed_with_a_long_queue<Follower::free>},
          {"killed_with_long_kernels", killed_with_a_long_queue<Follower::none, 1000>},
          {"grown_burst", killed_in_a_grown_burst<Burst::alone>},
          {"grown_graph", killed_in_a_grown_burst<Burst::as_one_graph>},
          {"grown_burst_behind_another_stream", killed_in_a_grown_burst<Burst::behind_another_stream>},
          {"grown_burst_beside_another_thread", killed_in_a_grown_burst<Burst::beside_another_thread>}};
}

}  // namespace workloads
