// The driver functions that a program calls, each between CUPTI's entry and exit callbacks.
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "calls.hpp"

using fake::call;
using fake::machine;
using fake::Machine;
using fake::succeeding;

namespace {

void linger_in_launch(Machine& state) {
  ++state.launches_under_way;
  fake::let_other_threads_run(1);
  --state.launches_under_way;
}

CUresult launch(CUfunction handle, const CUlaunchConfig& config, void** arguments, void** extra,
                std::uint32_t correlation) {
  const auto most = [&](CUfunction_attribute which) {
    return static_cast<unsigned>(fake::function_of(handle).attributes.at(which));
  };
  if (config.gridDimX == 0 || config.blockDimX > most(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) ||
      config.sharedMemBytes > most(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) ||
      (arguments == nullptr) == (extra == nullptr)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (fake::fails_for_flopstat("cuLaunchKernel")) return CUDA_ERROR_UNKNOWN;
  Machine& state = machine();
  if (state.faulted) return CUDA_ERROR_ILLEGAL_ADDRESS;
  if (fake::trap("racy_cupti")) linger_in_launch(state);
  fake::Run run{.stream = config.hStream == CU_STREAM_LEGACY ? nullptr : config.hStream,
                .size = {config.gridDimX, config.blockDimX},
                .correlation = correlation};
  run.set_kernel(handle, arguments, extra);
  if (state.captures.contains(config.hStream)) {
    state.captures[config.hStream].push_back(run);
  } else {
    state.submit(run);
  }
  return CUDA_SUCCESS;
}

// The driver reads the parameters after the entry callback.
template <class Parameters>
auto launching(const Parameters& from) {
  return [&from](std::uint32_t correlation) {
    void** extra = nullptr;
    if constexpr (requires { from.extra; }) extra = from.extra;
    if constexpr (requires { from.config; }) {
      return launch(from.f, *from.config, from.kernelParams, extra, correlation);
    } else {
      const CUlaunchConfig config{from.gridDimX,       1,           1, from.blockDimX, 1, 1,
                                  from.sharedMemBytes, from.hStream};
      return launch(from.f, config, from.kernelParams, extra, correlation);
    }
  };
}

void destroy_context() {
  Machine& state = machine();
  if (state.profiler() != nullptr) fake::die("a context was destroyed with its profiler enabled");
  state.records.clear();
  state.mutex.unlock();
  state.notify_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, nullptr);
  state.mutex.lock();
  state.devices.erase(state.context.exchange(nullptr));
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  Machine& state = machine();
  state.pid = getpid();
  if (const char* path = std::getenv("CUDA_INJECTION64_PATH"); path != nullptr && *path != 0) {
    void* library = dlopen(path, RTLD_NOW);
    if (library == nullptr) fake::die(dlerror());
    reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  }
  // Fake kernels take no real time, and none may seem longer than the process has run.
  std::this_thread::sleep_for(std::chrono::milliseconds(fake::trap("slow_init") ? 900 : 20));
  const std::scoped_lock lock(state.mutex);
  state.initialized = true;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  const auto retain = [&] {
    Machine& state = machine();
    ++state.primary_context_holders[device];
    *context = state.context != nullptr ? state.context.load() : fake_create_context(device);
  };
  CALL(cuDevicePrimaryCtxRetain, succeeding(retain), context, device);
}

CUcontext fake_create_context(int device) {
  Machine& state = machine();
  {
    const std::scoped_lock lock(state.mutex);
    state.context = reinterpret_cast<CUcontext>(new char);
    state.devices[state.context] = device;
  }
  state.notify_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, nullptr);
  return state.context;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  machine().context = context;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  const auto get = [&](std::uint32_t) {
    *version = CUDA_VERSION;
    return fake::fails("cuDriverGetVersion") ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
  };
  CALL(cuDriverGetVersion, get, version);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  CALL(cuDevicePrimaryCtxReset_v2, succeeding(destroy_context), device);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  const auto release = [&] {
    if (--machine().primary_context_holders[device] == 0) destroy_context();
  };
  CALL(cuDevicePrimaryCtxRelease_v2, succeeding(release), device);
}

CUresult cuCtxSynchronize() {
  const std::scoped_lock lock(machine().mutex);
  if (!machine().advance()) fake::die("the program waited for a kernel that cannot end");
  return machine().faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

void fake_idle(std::uint64_t nanoseconds) {
  fake::Machine& state = fake::machine();
  const std::scoped_lock lock(state.mutex);
  state.gpu_time = std::max(state.gpu_time, fake::nanoseconds_now()) + nanoseconds;
}

void fake_wait() {
  std::unique_lock lock(machine().mutex);
  const std::chrono::system_clock::time_point end{std::chrono::nanoseconds(machine().gpu_time)};
  lock.unlock();
  std::this_thread::sleep_until(end);
}

void fake_switch_profiler(bool started) {
  call(started ? CUPTI_DRIVER_TRACE_CBID_cuProfilerStart : CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, nullptr,
       succeeding([] {}));
}

// Each launch function, and its twin for per-thread default streams.
#define LAUNCH_FUNCTIONS(suffix)                                                                          \
  CUresult cuLaunchKernel##suffix(CUfunction function, unsigned blocks, unsigned, unsigned,               \
                                  unsigned threads, unsigned, unsigned, unsigned shared, CUstream stream, \
                                  void** arguments, void** extra) {                                       \
    CALL(cuLaunchKernel##suffix, launching(parameters), function, blocks, 1, 1, threads, 1, 1, shared,    \
         stream, arguments, extra);                                                                       \
  }                                                                                                       \
  CUresult cuLaunchCooperativeKernel##suffix(CUfunction function, unsigned blocks, unsigned, unsigned,    \
                                             unsigned threads, unsigned, unsigned, unsigned shared,       \
                                             CUstream stream, void** arguments) {                         \
    CALL(cuLaunchCooperativeKernel##suffix, launching(parameters), function, blocks, 1, 1, threads, 1, 1, \
         shared, stream, arguments);                                                                      \
  }                                                                                                       \
  CUresult cuLaunchKernelEx##suffix(const CUlaunchConfig* config, CUfunction function, void** arguments,  \
                                    void** extra) {                                                       \
    CALL(cuLaunchKernelEx##suffix, launching(parameters), config, function, arguments, extra);            \
  }

LAUNCH_FUNCTIONS()
LAUNCH_FUNCTIONS(_ptsz)

CUresult fake_legacy_launch(CUfunction function, void** arguments) {
  const auto run = [&](std::uint32_t correlation) {
    return launch(function, {1, 1, 1, 1, 1, 1}, arguments, nullptr, correlation);
  };
  CALL(cuLaunchGrid, run, function, 1, 1);
}

void fake_runtime_launches(int times) {
  for (int time = 0; time < times; ++time)
    call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, nullptr, succeeding([] {}),
         CUPTI_CB_DOMAIN_RUNTIME_API);
}

void fake_runtime_launch_without_code(bool loads_first) {
  const auto fail = [](std::uint32_t) { return CUDA_ERROR_NO_BINARY_FOR_GPU; };
  if (loads_first) call(CUPTI_DRIVER_TRACE_CBID_cuLibraryGetKernel, nullptr, fail);
  call(CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, nullptr, fail, CUPTI_CB_DOMAIN_RUNTIME_API);
}
