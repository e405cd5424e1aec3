// The two ways to time a workload, and what its kernels need for that.
#pragma once

#include "runtime.cuh"
#include "workloads.hpp"

namespace flopstat::kernels {

// The architecture that device code is being compiled for, as 90 for 9.0.
#ifdef __CUDA_ARCH__
#define FLOPSTAT_ARCHITECTURE (__CUDA_ARCH__ / 10)
#else
#define FLOPSTAT_ARCHITECTURE 0
#endif

// Of the thread's GPU, and of the code that was built for it.
int gpu_architecture();
int code_architecture();
// Throws Unsupported unless both are that one or later.
void require_architecture(int oldest);
// For instructions of one architecture alone. The flag is a __device__ variable that only its code sets.
void require_own_code(const bool& flag);
int device_attribute(cudaDeviceAttr attribute);
inline int multiprocessors() { return device_attribute(cudaDevAttrMultiProcessorCount); }

template <class Kernel>
std::string symbol_of(Kernel* kernel) {
  const char* name = nullptr;
  check(cudaFuncGetName(&name, reinterpret_cast<const void*>(kernel)));
  return name;
}

__device__ inline unsigned long long nanoseconds_now() {
  unsigned long long time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// Gives the clock that a kernel really ran at. Every block marks its start and its end.
struct ClockProbe {
  unsigned long long cycles;
  unsigned long long nanoseconds;

  __device__ void mark_start() { add(-1ULL); }
  __device__ void mark_end() {
    __syncthreads();
    add(1);
  }

 private:
  __device__ void add(unsigned long long sign) {
    if (threadIdx.x != 0) return;
    const auto cycle = static_cast<unsigned long long>(clock64());
    const unsigned long long time = nanoseconds_now();
    atomicAdd(&cycles, sign * cycle);
    atomicAdd(&nanoseconds, sign * time);
  }
};

// Timed by events. During the rest one thread spins, which keeps the time to queue the runs out of them, and
// shows whether the GPU is being shared.
class GpuWorkload : public Workload {
 public:
  Timing time(const Plan& plan) final;
  void run_untimed(const Plan& plan) final;

 protected:
  [[nodiscard]] ClockProbe* probe() const { return probe_.data(); }

 private:
  virtual void queue(int rounds) = 0;
  void queue_rest(const Plan& plan);

  DeviceArray<ClockProbe> probe_{1};
  DeviceArray<unsigned long long> lost_nanoseconds_{1};
};

// Timed by the host's clock, until the GPU has finished. It takes no rest.
class HostWorkload : public Workload {
 public:
  Timing time(const Plan& plan) final;

 private:
  virtual void run(int rounds) = 0;
};

}  // namespace flopstat::kernels
