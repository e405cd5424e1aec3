// One small kernel with a known count, for scenarios that are about something else.
#pragma once

#include "scenario.cuh"

namespace workloads {

inline constexpr int threads = 64;
inline constexpr int rounds = 1000;

inline void launch_chain(const DeviceArray<float>& out, cudaStream_t stream = nullptr) {
  chain<<<1, threads, 0, stream>>>(out.data(), 0.5F, 0.5F, rounds);
}

inline void say_chains(int launches) { say("fp32", chain_flops(threads, rounds) * launches); }

}  // namespace workloads
