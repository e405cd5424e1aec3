#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/profile.hpp"
#include "cuda/api.hpp"

namespace flopstat {

// A call to any of the driver's kernel launch functions.
struct LaunchCall {
  CUfunction function = nullptr;  // may be a CUkernel
  Geometry geometry;
  std::array<std::uint32_t, 3> cluster{};
  bool cooperative = false;
  CUstream stream = nullptr;  // CU_STREAM_LEGACY or CU_STREAM_PER_THREAD, never null, for a default stream
  void** arguments = nullptr;
  void** extra = nullptr;
  const CUlaunchConfig* config = nullptr;  // of cuLaunchKernelEx
};

// What a call launches in place of the program's kernel.
struct Replacement {
  CUfunction function = nullptr;
  void** arguments = nullptr;
};

struct GraphCall {
  CUgraphExec graph;
  CUstream stream;
};

template <class Parameters>
Geometry geometry_of(const Parameters& from) {
  return {{from.gridDimX, from.gridDimY, from.gridDimZ},
          {from.blockDimX, from.blockDimY, from.blockDimZ},
          from.sharedMemBytes};
}

// False for other functions, and for a call too malformed to launch anything.
bool read_launch_call(CUpti_CallbackId id, const void* parameters, LaunchCall& call);

// The driver reads a call's parameters after its entry callback, so that can change them.
void replace_kernel(CUpti_CallbackId id, const void* parameters, Replacement replacement);

std::optional<GraphCall> read_graph_call(CUpti_CallbackId id, const void* parameters);

// Makes the call again, from its own callback.
CUresult repeat_launch(const Api& api, const LaunchCall& call);

// Those of the stream's green context, or 0 if it has the whole GPU.
std::uint32_t multiprocessors_of(const Api& api, CUstream stream);

CUstream explicit_stream(CUstream stream, bool per_thread_default);

// All the arguments, where the call gives them in one buffer.
std::span<std::byte> argument_buffer(const LaunchCall& call);
// Copies the arguments, each padded to 8 bytes.
void read_arguments(const LaunchCall& call, std::span<const std::size_t> sizes,
                    std::vector<std::uint32_t>& words);
// The cluster's size tells work apart as an argument does.
void append_cluster(const LaunchCall& call, std::vector<std::uint32_t>& words);

}  // namespace flopstat
