#pragma once

#include <cuda.h>

#include <cstdint>

namespace fake {

// "Device" memory that a fake kernel reads and writes.
struct Data {
  int runs = 0;       // each run of a kernel adds 1
  int released = 0;   // a waiting kernel ends once this is not 0
  int copied = 0;     // by the host
  int constants = 0;  // the sum of the __constant__ values that kernels read
  double scale = 1;   // multiplies the kernel's work and time
};

// The one argument of every fake kernel: what a run of it does.
struct Work {
  Data* data = nullptr;
  double seconds = 0;
  double ffma = 0;
  double dfma = 0;
  double hfma = 0;
  double tensor_bf16 = 0;  // by wgmma
  double tensor_fp64 = 0;
  std::uint64_t seed = 0;  // changes nothing
  int waits = 0;
  int releases = 0;
  int faults = 0;
  int early = 0;  // a dependent launch, whose record starts soon after that of the kernel before it
};

}  // namespace fake

extern "C" {

// cuda.h declares these only in place of the plain ones.
decltype(cuLaunchKernel) cuLaunchKernel_ptsz;
decltype(cuLaunchKernelEx) cuLaunchKernelEx_ptsz;
decltype(cuLaunchCooperativeKernel) cuLaunchCooperativeKernel_ptsz;

// cuProfilerStart or cuProfilerStop, whose header only some toolkits have.
void fake_switch_profiler(bool started);
// cuLaunchGrid, with its arguments in one call.
CUresult fake_legacy_launch(CUfunction function, void** arguments);
// Appends a node that is no kernel. A child or conditional node takes in the graph so far.
void fake_add_node(CUgraph* graph, CUgraphNodeType type);
// Only the runtime's callbacks of launches that succeed.
void fake_runtime_launches(int times);
// A runtime launch that fails before it reaches the driver. At a kernel's first, loading it fails before
// that.
void fake_runtime_launch_without_code(bool loads_first);
// As cuCtxCreate, whose parameters depend on the toolkit.
CUcontext fake_create_context(int device);
// A copy that has just ended.
void fake_copy(CUmemorytype from, CUmemorytype to, std::uint64_t bytes, std::uint64_t nanoseconds);
// Moves the GPU's clock on with nothing to run. Once that is ahead of the host's, no gap depends on the host.
void fake_idle(std::uint64_t nanoseconds);
// A copy to or from the host that takes its turn on that clock.
void fake_queue_copy(bool to_host, std::uint64_t bytes, std::uint64_t nanoseconds);
// A copy of one word to the device, which does not wait for a counted launch.
void fake_copy_word(int* to, int value);
// Waits until the GPU has run all that it was given.
void fake_wait();

// cuEventCreate and cuEventDestroy, which the library also calls for itself.
CUevent fake_create_event(unsigned flags);
void fake_destroy_event(CUevent event);
// The counted launches between two events.
int fake_counted_between(CUevent start, CUevent end);
// A stream in a new green context.
CUstream fake_green_stream(unsigned multiprocessors);
// Makes the call from inside the fake libcublas.
void fake_call_from_library(void (*call)(const void*), const void* argument);
// What the fake libcublas does in each routine that this thread calls. It gives the routine's status.
void fake_set_routine_body(int (*body)(const void*), const void* argument);
// What another profiler in the program does.
void fake_take_records();
void fake_finalize_cupti();
// A cubin, whose module is loaded once for all its kernels.
CUlibrary fake_open_library(const char* path);
// cuModuleLoad and cuModuleGetFunction.
CUfunction fake_load_function(CUlibrary library, const char* name);
// Writes the __constant__ variable of a loaded module.
void fake_set_constant(CUlibrary library, int value);
// Changes with any node's kernel or arguments.
std::size_t fake_graph_digest(CUgraph graph);
// Unloads a module, and gives one of its handles to another kernel.
void fake_reuse_handle(CUfunction handle, const char* name);
}
