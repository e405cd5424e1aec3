// The driver's streams, and the copies that the injection library queues on them.
#include <cstring>

#include "calls.hpp"

#define DRIVER_CALL FAKE_CALL(CUDA_ERROR_UNKNOWN)

using fake::machine;
using fake::succeeding;

namespace {

// With the trap slow_reads, a copy to the host lands only after 20 ms.
struct Read {
  void* to = nullptr;
  std::string bytes;
  std::uint64_t lands_at = 0;
};
std::map<CUstream, Read>& reads() {
  static auto* const under_way = new std::map<CUstream, Read>;
  return *under_way;
}

void check_alive(CUstream stream) {
  if (!machine().devices.contains(machine().streams.at(stream)))
    fake::die("a stream of a destroyed context was used");
}

void land(CUstream stream) {
  if (const auto read = reads().extract(stream))
    read.mapped().bytes.copy(static_cast<char*>(read.mapped().to), std::string::npos);
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  const auto create = [&](std::uint32_t) {
    if (fake::fails_for_flopstat("cuStreamCreate")) return CUDA_ERROR_UNKNOWN;
    *stream = reinterpret_cast<CUstream>(new char);
    machine().streams[*stream] = machine().current();
    return CUDA_SUCCESS;
  };
  CALL(cuStreamCreate, create, stream, flags);
}

CUstream fake_green_stream(unsigned multiprocessors) {
  auto* stream = reinterpret_cast<CUstream>(new char);
  const auto create = [&] { machine().green_streams[stream] = multiprocessors; };
  fake::call(CUPTI_DRIVER_TRACE_CBID_cuGreenCtxCreate, nullptr, succeeding(create));
  machine().notify_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, nullptr);
  return stream;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  DRIVER_CALL;
  *context = state.streams.contains(stream) ? state.streams.at(stream) : state.current();
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  DRIVER_CALL;
  check_alive(stream);
  state.capture_invalidated |= !state.captures.empty();
  if (state.faulted) return CUDA_ERROR_ILLEGAL_ADDRESS;
  if (reads().contains(stream) && fake::nanoseconds_now() < reads().at(stream).lands_at)
    return CUDA_ERROR_NOT_READY;
  land(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  DRIVER_CALL;
  check_alive(stream);
  state.capture_invalidated |= !state.captures.empty();
  land(stream);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  DRIVER_CALL;
  check_alive(stream);
  if (state.profiler() != nullptr && state.profiler()->started)
    fake::die("a memset ran in a counting window");
  std::memset(fake::device_memory(to, bytes), value, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  DRIVER_CALL;
  check_alive(stream);
  land(stream);
  reads()[stream] = {to,
                     {static_cast<const char*>(fake::device_memory(from, bytes)), bytes},
                     fake::trap("slow_reads") ? fake::nanoseconds_now() + 20'000'000 : 0};
  state.record_copy({CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, bytes, ++state.last_correlation, stream});
  return CUDA_SUCCESS;
}

// NOLINTBEGIN(performance-no-int-to-ptr): device addresses are the host's
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  DRIVER_CALL;
  std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), bytes);
  state.record_copy({CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, bytes, ++state.last_correlation, stream});
  return CUDA_SUCCESS;
}
// NOLINTEND(performance-no-int-to-ptr)
