#include "intercept/hook_table.hpp"

#include <algorithm>
#include <utility>

namespace flopstat {
namespace {

template <class Parameters>
void stream_created(Session& session, const CUpti_CallbackData& call) {
  session.update([&](Program& program) { program.streams.insert(*parameters<Parameters>(call).phStream); });
}

void stream_ending(Session& session, const CUpti_CallbackData& call) {
  session.update(
      [&](Program& program) { program.streams.erase(parameters<cuStreamDestroy_v2_params>(call).hStream); });
}

// Every call that begins or ends a capture takes the stream first.
template <bool per_thread>
void capture_starting(Session& session, const CUpti_CallbackData& call) {
  session.begin_capture(explicit_stream(parameters<CUstream>(call), per_thread));
}

template <bool per_thread>
void capture_changed(Session& session, const CUpti_CallbackData& call) {
  session.check_capture(explicit_stream(parameters<CUstream>(call), per_thread));
}

template <bool per_thread>
Hook begin_capture(CUpti_CallbackId id, const char* name = nullptr) {
  return {id, capture_starting<per_thread>, nullptr, capture_changed<per_thread>, name};
}

template <bool per_thread>
Hook end_capture(CUpti_CallbackId id, const char* name = nullptr) {
  return {id, nullptr, capture_changed<per_thread>, capture_changed<per_thread>, name};
}

void context_ending(Session& session, const CUpti_CallbackData& call) {
  CUcontext ending = parameters<cuCtxDestroy_v2_params>(call).ctx;
  session.drain_contexts([&](CUcontext context, int) { return context == ending; });
}

// Release and reset, in both versions, take only the device.
void primary_context_ending(Session& session, const CUpti_CallbackData& call) {
  const CUdevice ending = parameters<cuDevicePrimaryCtxReset_v2_params>(call).dev;
  session.drain_contexts([&](CUcontext, int device) { return device == ending; });
}

// Libraries retain and release it all the time. Only the last release ends it.
void primary_context_released(Session& session, const CUpti_CallbackData& call) {
  bool is_last = false;
  session.update([&](Program& program) {
    int& holders = program.primary_context_holders[parameters<cuDevicePrimaryCtxRelease_v2_params>(call).dev];
    holders = std::max(holders - 1, 0);
    // One that was retained before we attached has holders that we never saw.
    is_last = holders == 0 && !session.settings().on_demand;
  });
  if (is_last) primary_context_ending(session, call);
}

void green_context_created(Session& session, const CUpti_CallbackData& /*call*/) {
  session.update([](Program& program) {
    program.has_green_contexts = true;
    program.note(
        "A kernel in a green context is compared with the peaks of that context's multiprocessors. The "
        "totals "
        "are compared with the whole GPU's.");
  });
}

template <bool started>
void profiler_switched(Session& session, const CUpti_CallbackData& call) {
  session.switch_profiler(started, call.correlationId);
}

void reading_back(Session& session, const CUpti_CallbackData& /*call*/) {
  if (session.is_listening()) session.stacks().at_read_back();
}

// Creating a context starts one of CUPTI's threads.
thread_local ThreadWatch::CpuTimes* threads_before_context = nullptr;

void context_starting(Session& session, const CUpti_CallbackData& /*call*/) {
  if (session.program().contexts == 0)
    threads_before_context = new ThreadWatch::CpuTimes(ThreadWatch::census());
}

void context_started(Session& session, const CUpti_CallbackData& /*call*/) {
  const std::unique_ptr<ThreadWatch::CpuTimes> before(std::exchange(threads_before_context, nullptr));
  if (before) session.update([&](Program& program) { program.threads.ignore_threads_since(*before); });
}

void primary_context_retained(Session& session, const CUpti_CallbackData& call) {
  context_started(session, call);
  session.update([&](Program& program) {
    ++program.primary_context_holders[parameters<cuDevicePrimaryCtxRetain_params>(call).dev];
  });
}

}  // namespace

std::vector<Hook> state_hooks() {
  return {
      {FLOPSTAT_DRIVER(cuStreamCreate), nullptr, stream_created<cuStreamCreate_params>},
      {FLOPSTAT_DRIVER(cuStreamCreateWithPriority), nullptr,
       stream_created<cuStreamCreateWithPriority_params>},
      {FLOPSTAT_DRIVER(cuStreamDestroy_v2), stream_ending},

      begin_capture<false>(FLOPSTAT_DRIVER(cuStreamBeginCapture_v2)),
      begin_capture<true>(FLOPSTAT_DRIVER(cuStreamBeginCapture_v2_ptsz)),
      begin_capture<false>(FLOPSTAT_DRIVER(cuStreamBeginCaptureToGraph)),
      begin_capture<true>(FLOPSTAT_DRIVER(cuStreamBeginCaptureToGraph_ptsz)),
      begin_capture<false>(0, "cuStreamBeginRecaptureToGraph"),
      begin_capture<true>(0, "cuStreamBeginRecaptureToGraph_ptsz"),
      begin_capture<false>(0, "cuStreamBeginCaptureToCig"),
      begin_capture<true>(0, "cuStreamBeginCaptureToCig_ptsz"),
      end_capture<false>(FLOPSTAT_DRIVER(cuStreamEndCapture)),
      end_capture<true>(FLOPSTAT_DRIVER(cuStreamEndCapture_ptsz)),
      end_capture<false>(0, "cuStreamEndCaptureToCig"),
      end_capture<true>(0, "cuStreamEndCaptureToCig_ptsz"),

      {FLOPSTAT_DRIVER(cuMemcpyDtoH_v2), reading_back},
      {FLOPSTAT_DRIVER(cuMemcpyDtoH_v2_ptds), reading_back},
      {FLOPSTAT_DRIVER(cuMemcpyDtoHAsync_v2), reading_back},
      {FLOPSTAT_DRIVER(cuMemcpyDtoHAsync_v2_ptsz), reading_back},

      {FLOPSTAT_DRIVER(cuProfilerStart), profiler_switched<true>},
      {FLOPSTAT_DRIVER(cuProfilerStop), profiler_switched<false>},

      {FLOPSTAT_DRIVER(cuDevicePrimaryCtxRetain), context_starting, primary_context_retained,
       context_started},
      {.on_success = green_context_created, .name = "cuGreenCtxCreate"},
      {FLOPSTAT_DRIVER(cuCtxDestroy_v2), context_ending},
      {FLOPSTAT_DRIVER(cuDevicePrimaryCtxRelease), primary_context_released},
      {FLOPSTAT_DRIVER(cuDevicePrimaryCtxRelease_v2), primary_context_released},
      {FLOPSTAT_DRIVER(cuDevicePrimaryCtxReset), primary_context_ending},
      {FLOPSTAT_DRIVER(cuDevicePrimaryCtxReset_v2), primary_context_ending},
  };
}

}  // namespace flopstat
