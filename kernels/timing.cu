#include <chrono>

#include "timing.cuh"

namespace flopstat::kernels {
namespace {

// Processes take turns of about 2 ms on a GPU, and a jump in the time is another's turn.
__global__ void rest(unsigned long long nanoseconds, unsigned long long* lost) {
  constexpr unsigned long long shortest_turn = 50'000;
  const unsigned long long start = nanoseconds_now();
  unsigned long long gaps = 0;
  for (unsigned long long before = start; before - start < nanoseconds;) {
    const unsigned long long now = nanoseconds_now();
    if (now - before > shortest_turn) gaps += now - before;
    before = now;
  }
  *lost = gaps;
}

}  // namespace

std::string resting_symbol() { return symbol_of(rest); }

int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

int gpu_architecture() {
  return (10 * device_attribute(cudaDevAttrComputeCapabilityMajor)) +
         device_attribute(cudaDevAttrComputeCapabilityMinor);
}

int code_architecture() {
  cudaFuncAttributes code{};
  check(cudaFuncGetAttributes(&code, rest));
  return code.ptxVersion;
}

void require_architecture(int oldest) {
  if (gpu_architecture() < oldest) throw Unsupported("this GPU lacks the type");
  if (code_architecture() < oldest) throw Unsupported("flopstat was built for an older architecture");
}

void require_own_code(const bool& flag) {
  bool built = false;
  check(cudaMemcpyFromSymbol(&built, flag, sizeof built));
  if (!built)
    throw Unsupported("flopstat was built without architecture " + std::to_string(gpu_architecture()) + "a");
}

void GpuWorkload::queue_rest(const Plan& plan) {
  check(cudaMemsetAsync(probe(), 0, sizeof(ClockProbe)));
  rest<<<1, 1>>>(static_cast<unsigned long long>(plan.rest_seconds * 1e9), lost_nanoseconds_.data());
}

void GpuWorkload::run_untimed(const Plan& plan) {
  queue_rest(plan);
  for (int run = 0; run < plan.runs; ++run) queue(plan.rounds);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

Timing GpuWorkload::time(const Plan& plan) {
  const Event start;
  const Event stop;
  queue_rest(plan);
  start.record();
  for (int run = 0; run < plan.runs; ++run) queue(plan.rounds);
  stop.record();
  check(cudaGetLastError());

  Timing timing{stop.seconds_since(start)};
  if (const ClockProbe seen = probe_.to_host().front(); seen.nanoseconds > 0) {
    timing.clock_hz = 1e9 * static_cast<double>(seen.cycles) / static_cast<double>(seen.nanoseconds);
  }
  const double lost_seconds = 1e-9 * static_cast<double>(lost_nanoseconds_.to_host().front());
  if (lost_seconds > 0) timing.lost_share = lost_seconds / std::max(plan.rest_seconds, lost_seconds);
  return timing;
}

Timing HostWorkload::time(const Plan& plan) {
  const auto start = std::chrono::steady_clock::now();
  for (int index = 0; index < plan.runs; ++index) run(plan.rounds);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
}

}  // namespace flopstat::kernels
