// Preloaded into a PyTorch for the CPU, it also launches a kernel inside each product and elementwise loop.
#include "kernels.hpp"

#include <dlfcn.h>

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "calls.hpp"
#include "cublas.hpp"

namespace {

struct Gpu {
  Gpu() {
    CUcontext context = nullptr;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuMemAlloc(reinterpret_cast<CUdeviceptr*>(&data), sizeof *data);
    cuStreamCreate(&stream, 0);
  }

  CUfunction function(const char* name) {
    const std::scoped_lock lock(mutex);
    CUfunction& handle = functions[name];
    const char* cubin = std::string(name) == "steady" ? CUBIN_FOLDER "/probed.90a.cubin"
                                                      : CUBIN_FOLDER "/code_samples.90a.cubin";
    if (handle == nullptr) handle = fake_load_function(fake_open_library(cubin), name);
    return handle;
  }

  fake::Data* data = nullptr;
  CUstream stream = nullptr;
  std::mutex mutex;
  std::map<std::string, CUfunction> functions;
};

Gpu& gpu() {
  static auto* const only = new Gpu;
  return *only;
}

template <class Function>
Function* torchs(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD), name));
}

void launch(const char* name, fake::Work work) {
  work.data = gpu().data;
  std::array<void*, 1> arguments = {&work};
  cuLaunchKernel(gpu().function(name), 1, 1, 1, 32, 1, 1, 0, gpu().stream, arguments.data(), nullptr);
}

}  // namespace

void launch_kernel(const char* name, double microseconds, double fmas) {
  launch(name, {.seconds = microseconds * 1e-6, .ffma = fmas});
}

void launch_product(int m, int n, int k) {
  gpu();
  const double fmas = 1.0 * m * n * k;
  const fake::Work work{
      .seconds = fmas * 1e-9, .ffma = fmas, .seed = static_cast<std::uint64_t>((65536L * m) + n)};
  fake_set_routine_body(
      [](const void* each) {
        launch("other", *static_cast<const fake::Work*>(each));
        return 0;
      },
      &work);
  const int math_mode = 0;
  cublasSgemm_v2(&math_mode, 0, 0, m, n, k, nullptr, nullptr, m, nullptr, k, nullptr, nullptr, m);
}

int is_watched() {
  fake::Machine& state = fake::machine();
  const std::scoped_lock lock(state.mutex);
  const auto is_hooked = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    return state.enabled_callbacks.contains({domain, id});
  };
  return static_cast<int>(
      state.tracing || state.tracing_copies ||
      is_hooked(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) ||
      is_hooked(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch) ||
      is_hooked(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2) ||
      is_hooked(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000));
}

void read_back(int microseconds) {
  const cuMemcpyDtoHAsync_v2_params parameters{};
  fake::call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2, &parameters, fake::succeeding([] {}));
  fake_queue_copy(true, 4, 1000);
  fake_idle(static_cast<std::uint64_t>(1000L * microseconds));
}

void begin_capture() { cuStreamBeginCapture(gpu().stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }

void* end_capture() {
  CUgraph source = nullptr;
  CUgraphExec executable = nullptr;
  cuStreamEndCapture(gpu().stream, &source);
  cuGraphInstantiateWithFlags(&executable, source, 0);
  return executable;
}

void launch_graph(void* graph) { cuGraphLaunch(static_cast<CUgraphExec>(graph), gpu().stream); }

// NOLINTNEXTLINE(readability-identifier-naming): BLAS's name
extern "C" void sgemm_(void* op_a, void* op_b, const int* m, const int* n, const int* k, void* alpha, void* a,
                       void* lda, void* b, void* ldb, void* beta, void* c, void* ldc) {
  static auto* const real = torchs<decltype(sgemm_)>("sgemm_");
  launch_product(*m, *n, *k);
  real(op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

#define FOR_EACH "_ZN2at18TensorIteratorBase8for_eachEN3c1012function_refIFvPPcPKlllEEEl"
extern "C" void for_each(void* iterator, void* loop, void* its_state, long grain) asm(FOR_EACH);
void for_each(void* iterator, void* loop, void* its_state, long grain) {
  static auto* const real = torchs<decltype(for_each)>(FOR_EACH);
  launch_kernel("plain", 2, 0);
  real(iterator, loop, its_state, grain);
}
