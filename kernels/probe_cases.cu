#include "probe_cases.cuh"
#include "probe_cases.hpp"
#include "runtime.cuh"

// Only some toolkits have its header.
extern "C" cudaError_t cudaProfilerStart();  // NOLINT(readability-identifier-naming)

namespace flopstat::kernels {
namespace {

using namespace probed;

constexpr int rounds = 37;

struct Launch {
  std::string_view symbol;
  void (*kernel)(unsigned*, const int*, float);
  int threads;
};

// In the order of probe_cases.
const std::vector<Launch>& launches() {
  static const std::vector<Launch> all = {{"probe_divergence", probe_divergence, partial_threads},
                                          {"probe_predication", probe_predication, partial_threads},
                                          {"probe_precisions", probe_precisions, threads},
                                          {"probe_variables", probe_variables, partial_threads},
                                          {"probe_warp_products", probe_warp_products, threads}};
  return all;
}

std::vector<unsigned> output_of(const Launch& launch) {
  const DeviceArray<unsigned> out(std::size_t{blocks} * threads);
  const DeviceArray<int> trips(std::vector{rounds});
  launch.kernel<<<blocks, launch.threads>>>(out.data(), trips.data(), 1);
  check(cudaGetLastError());
  return out.to_host();
}

}  // namespace

std::vector<ProbeCase> probe_cases() {
  std::vector<ProbeCase> cases;
  for (const Launch& launch : launches()) cases.push_back({launch.symbol, {}});
  for (int thread = 0; thread < partial_threads; ++thread) {
    if (thread % 7 == 0) continue;
    cases[0].counts[Counter::ffma] += blocks * (rounds + (thread % 5));
    cases[0].counts[Counter::fadd] += thread % 3 == 0 ? 0 : blocks;
  }
  constexpr double partial = 1.0 * blocks * partial_threads;
  cases[1].counts[Counter::fmul] = partial * rounds * 3 / 4;
  cases[1].counts[Counter::fadd] = partial * rounds / 4;
  constexpr double each_round = 1.0 * blocks * threads * rounds;
  for (const Counter counter : {Counter::dadd, Counter::dmul, Counter::dfma, Counter::hfma})
    cases[2].counts[counter] = each_round;
  cases[3].counts[Counter::ffma] = cases[3].counts[Counter::atomic_fp32] = partial;
  const auto products = [](double m, double k) { return each_round / 32 * 2 * m * 8 * k; };
  cases[4].counts[Counter::tensor_fp16] = cases[4].counts[Counter::tensor_bf16] = products(16, 16);
  cases[4].counts[Counter::tensor_tf32] = products(16, 8);
  cases[4].counts[Counter::tensor_int8] = products(16, 32);
  cases[4].counts[Counter::tensor_fp64] = products(8, 4);
  return cases;
}

std::vector<std::string_view> run_probe_cases() {
  // A copy that had variables of its own would not see these.
  const float scale = 3;
  const float values[8] = {1, 2, 3, 5, 8, 13, 21, 34};
  check(cudaMemcpyToSymbol(scale_in_memory, &scale, sizeof scale));
  check(cudaMemcpyToSymbol(offsets, values, sizeof values));
  std::vector<std::vector<unsigned>> plain;
  for (const Launch& launch : launches()) plain.push_back(output_of(launch));
  check(cudaProfilerStart());
  std::vector<std::string_view> differing;
  for (auto expected = plain.begin(); const Launch& launch : launches()) {
    if (output_of(launch) != *expected++) differing.push_back(launch.symbol);
  }
  return differing;
}

}  // namespace flopstat::kernels
