// The events with which a program, or the library, times work.
#include <algorithm>

#include "calls.hpp"

#define DRIVER_CALL FAKE_CALL(CUDA_ERROR_UNKNOWN)

using fake::machine;
using fake::succeeding;

// NOLINTNEXTLINE(readability-identifier-naming): NVIDIA's name
struct CUevent_st {
  std::uint64_t nanoseconds = 0;
  int counted_launches = 0;
  bool is_the_librarys = false;
};

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  fake::wait_for_driver();
  DRIVER_CALL;
  *event = new CUevent_st{.is_the_librarys = true};
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  DRIVER_CALL;
  delete event;
  return CUDA_SUCCESS;
}

CUevent fake_create_event(unsigned flags) {
  CUevent event = nullptr;
  const cuEventCreate_params parameters{&event, flags};
  fake::call(CUPTI_DRIVER_TRACE_CBID_cuEventCreate, &parameters, succeeding([&] { event = new CUevent_st; }));
  return event;
}

void fake_destroy_event(CUevent event) {
  const cuEventDestroy_v2_params parameters{event};
  fake::call(CUPTI_DRIVER_TRACE_CBID_cuEventDestroy_v2, &parameters, succeeding([&] { delete event; }));
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  if (event->is_the_librarys && fake::fails("cuEventRecord")) return CUDA_ERROR_INVALID_HANDLE;
  const auto record = [&] {
    event->nanoseconds = std::max(machine().gpu_time, fake::nanoseconds_now());
    event->counted_launches = machine().counted_launches;
  };
  CALL(cuEventRecord, succeeding(record), event, stream);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the callback's parameters hold it
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  if (end->is_the_librarys) {
    DRIVER_CALL;
    state.capture_invalidated |= !state.captures.empty();
    if (!state.advance() || !fake::gpu_has_reached(end->nanoseconds)) return CUDA_ERROR_NOT_READY;
  }
  const auto subtract = [&] {
    *milliseconds =
        static_cast<float>(static_cast<std::int64_t>(end->nanoseconds - start->nanoseconds)) / 1e6F;
  };
#if CUDA_VERSION >= 13000
  CALL(cuEventElapsedTime_v2, succeeding(subtract), milliseconds, start, end);
#else
  CALL(cuEventElapsedTime, succeeding(subtract), milliseconds, start, end);
#endif
}

int fake_counted_between(CUevent start, CUevent end) {
  return end->counted_launches - start->counted_launches;
}
