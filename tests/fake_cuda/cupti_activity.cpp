// CUPTI's callback and activity functions.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

#include "graphs.hpp"

#define CUPTI_CALL FAKE_CALL(CUPTI_ERROR_UNKNOWN)

namespace {

CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
bool records_taken = false;

// Set in a record's kind until its times are filled in.
constexpr std::uint32_t incomplete = 1U << 31U;

// A copy's record is kept in a kernel's until it is put in a buffer.
using Record = CUpti_ActivityKernel9;

// As in a CUPTI that is newer than its users' headers.
std::size_t size_of(CUpti_ActivityKind kind) {
  constexpr std::size_t later_fields = 16;
  return later_fields +
         (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? sizeof(Record) : sizeof(CUpti_ActivityMemcpy5));
}

// It is held until all its records are complete.
struct Buffer {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  std::size_t valid = 0;
  std::deque<std::pair<std::uint8_t*, Record>> unfinished;
};

std::deque<Buffer>& held_buffers() {
  static auto* const buffers = new std::deque<Buffer>;
  return *buffers;
}

void put_in_new_buffers(const std::vector<Record>& records) {
  Buffer* open = nullptr;
  for (const Record& record : records) {
    if (open == nullptr || open->valid + size_of(record.kind) > open->size) {
      open = &held_buffers().emplace_back();
      std::size_t most_records = 0;
      request_buffer(&open->bytes, &open->size, &most_records);
    }
    const std::uint32_t head = record.kind | incomplete;
    std::memcpy(open->bytes + open->valid, &head, sizeof head);
    open->unfinished.emplace_back(open->bytes + open->valid, record);
    open->valid += size_of(record.kind);
  }
}

// In order, and never past a kernel that still runs, on any stream.
bool can_complete(const Record& record) {
  if (record.kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) return true;
  const std::deque<fake::Run>& waiting = fake::machine().unfinished;
  const auto first = std::ranges::find_if(waiting, &fake::Run::traced);
  return fake::gpu_has_reached(record.end) &&
         (first == waiting.end() || record.correlationId <= first->correlation);
}

void complete_records(bool forced) {
  for (std::deque<Buffer>& held = held_buffers(); !held.empty(); held.pop_front()) {
    Buffer& buffer = held.front();
    for (; !buffer.unfinished.empty(); buffer.unfinished.pop_front()) {
      auto& [place, record] = buffer.unfinished.front();
      if (!forced && !can_complete(record)) return;
      if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        if (const auto end =
                fake::machine().overwritten_ends.extract({+record.graphNodeId, +record.correlationId}))
          record.end = end.mapped();
      }
      std::memcpy(place, &record, std::min(sizeof record, size_of(record.kind)));
    }
    complete_buffer(nullptr, 0, buffer.bytes, buffer.size, buffer.valid);
  }
}

void wait_for_a_gap_in_the_calls() {
  for (std::uint32_t seen = 0; seen != fake::machine().last_correlation;) {
    seen = fake::machine().last_correlation;
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
}

// The trap is for the program's own copy of the library.
#ifdef FAKE_CUPTI_12_1
constexpr std::uint32_t api_version = 18;
constexpr std::uint32_t newest_call = CUPTI_DRIVER_TRACE_CBID_cuLibraryGetUnifiedFunction;
#else
constexpr std::uint32_t api_version = 130001;
constexpr std::uint32_t newest_call = fake::add_node_v3_id;
#endif

bool is_racy() {
  Dl_info library{};
  dladdr(&records_taken, &library);
  return fake::trap("racy_cupti") && std::strstr(library.dli_fname, "/tests/fake/") != nullptr;
}

}  // namespace

void fake_take_records() {
  const std::scoped_lock lock(fake::machine().mutex);
  records_taken = true;
}

void fake_finalize_cupti() {
  fake::Machine& state = fake::machine();
  const std::scoped_lock lock(state.mutex);
  state.enabled_callbacks.clear();
  state.profilers.clear();
  state.tracing = false;
  state.finalized = true;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** name) {
  CUPTI_CALL;
  *name = result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"
                                                        : "CUPTI_ERROR_UNKNOWN";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  CUPTI_CALL;
  *version = is_racy() ? 130000 : api_version;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id, const char** name) {
  CUPTI_CALL;
  constexpr std::uint32_t elapsed_time_v2 = 780;
  static const std::map<std::uint32_t, const char*> names = {
      {CUPTI_DRIVER_TRACE_CBID_cuMemcpy, "cuMemcpy"},
      {CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync, "cuMemcpyAsync"},
      {CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoH_v2, "cuMemcpyDtoH_v2"},
      {CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2, "cuMemcpyDtoHAsync_v2"},
      {CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2, "cuMemcpyHtoD_v2"},
      {CUPTI_DRIVER_TRACE_CBID_cuLibraryGetUnifiedFunction, "cuLibraryGetUnifiedFunction"},
      {CUPTI_DRIVER_TRACE_CBID_cuGreenCtxCreate, "cuGreenCtxCreate"},
      {CUPTI_DRIVER_TRACE_CBID_cuGraphExecKernelNodeSetParams_v2, "cuGraphExecKernelNodeSetParams_v2"},
      {CUPTI_DRIVER_TRACE_CBID_cuGraphExecUpdate_v2, "cuGraphExecUpdate_v2"},
      {CUPTI_DRIVER_TRACE_CBID_cuGraphNodeSetEnabled, "cuGraphNodeSetEnabled"},
      {elapsed_time_v2, "cuEventElapsedTime_v2"},
      {fake::node_get_params_id, "cuGraphNodeGetParams"},
      {fake::recapture_id, "cuStreamBeginRecaptureToGraph"},
      {fake::add_node_v3_id, "cuGraphAddNode_v3"}};
  constexpr std::uint32_t beyond_the_driver = 837;
  if (id == beyond_the_driver && fake::trap("newer_cupti")) {
    *name = "cuMemcpyWithAttributesAsync";
    return CUPTI_SUCCESS;
  }
  if (!names.contains(id) || id > newest_call) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = names.at(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* timestamp) {
  CUPTI_CALL;
  *timestamp = fake::nanoseconds_now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  CUPTI_CALL;
  *id = node->run.node;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream stream, std::uint8_t /*per_thread*/,
                               std::uint32_t* id) {
  CUPTI_CALL;
  *id = fake::id_of(stream);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*subscriber*/, CUpti_CallbackFunc callback, void* data) {
  CUPTI_CALL;
  if (fake::trap("second_subscriber") || state.callback != nullptr)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  state.callback = callback;
  state.callback_data = data;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  CUPTI_CALL;
  state.enabled_callbacks.clear();
  state.callback = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  CUPTI_CALL;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id > newest_call) return CUPTI_ERROR_INVALID_PARAMETER;
  if (enable != 0) {
    state.enabled_callbacks.insert({domain, id});
  } else {
    state.enabled_callbacks.erase({domain, id});
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  CUPTI_CALL;
  if (fake::trap("second_subscriber")) fake::die("another profiler's buffer callbacks were taken");
  request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc /*clock*/) {
  fake::die("the clock was changed under a subscriber");
}

CUptiResult cuptiFinalize() {
  fake_finalize_cupti();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, std::size_t* /*size*/, void* value) {
  CUPTI_CALL;
  if (attribute == CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED)
    state.timestamps_on_host = *static_cast<const std::uint8_t*>(value) != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  CUPTI_CALL;
  state.tracing |= kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  state.tracing_copies |= kind == CUPTI_ACTIVITY_KIND_MEMCPY;
  state.tracing_memsets |= kind == CUPTI_ACTIVITY_KIND_MEMSET;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  CUPTI_CALL;
  state.tracing &= kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  // The two kinds share a switch.
  state.tracing_copies &= kind != CUPTI_ACTIVITY_KIND_MEMCPY && kind != CUPTI_ACTIVITY_KIND_MEMSET;
  state.tracing_memsets &= kind != CUPTI_ACTIVITY_KIND_MEMSET;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flag) {
  if (getpid() != fake::machine().pid) fake::die("a forked child flushed, which hangs");
  if (fake::trap("starved_flush")) wait_for_a_gap_in_the_calls();
  if (!fake::machine().timestamps_on_host) fake::wait_for_driver();
  CUPTI_CALL;
  if (fake::in_resource_callback) fake::die("a resource callback flushed, which hangs");
  if (is_racy() && state.launches_under_way > 0) fake::die("a flush beside a launch crashed");
  state.advance();
  const bool forced = flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
  if (forced) state.record_unfinished();
  if (records_taken) state.records.clear();
  // Records come nearly, but not quite, in order.
  if (state.records.size() > 2) std::swap(state.records[0], state.records[1]);
  put_in_new_buffers(std::exchange(state.records, {}));
  complete_records(forced);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid_bytes,
                                       CUpti_Activity** record) {
  CUPTI_CALL;
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + size_of((*record)->kind);
  if (next >= buffer + valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}
