#pragma once

#include <cuda.h>

#include <cstdint>

namespace fake {

// "Device" memory that a fake kernel reads and writes.
struct Data {
  int runs = 0;      // each run of a kernel adds 1
  int released = 0;  // a waiting kernel ends once this is not 0
  int copied = 0;    // by the host
  double scale = 1;  // multiplies the kernel's work and time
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
void fake_copy(bool to_host, std::uint64_t bytes, std::uint64_t nanoseconds);
// A copy of one word to the device, which does not wait for a counted launch.
void fake_copy_word(int* to, int value);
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
// Unloads a module, and gives one of its handles to another kernel.
void fake_reuse_handle(CUfunction handle, const char* name);
}
