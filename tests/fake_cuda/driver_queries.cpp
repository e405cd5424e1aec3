// The driver functions that only the injection library calls.
#include <cstdlib>
#include <cstring>

#include "machine.hpp"

#define DRIVER_CALL FAKE_CALL(CUDA_ERROR_UNKNOWN)

using fake::function_of;

namespace {

bool is_loaded(CUkernel kernel) {
  const std::scoped_lock lock(fake::machine().mutex);
  return function_of(kernel).module != nullptr;
}

}  // namespace

CUresult cuGetErrorName(CUresult error, const char** name) {
  DRIVER_CALL;
  *name = "CUDA_ERROR_UNKNOWN";
  if (error == CUDA_ERROR_INVALID_VALUE) *name = "CUDA_ERROR_INVALID_VALUE";
  if (error == CUDA_ERROR_ILLEGAL_ADDRESS) *name = "CUDA_ERROR_ILLEGAL_ADDRESS";
  if (error == CUDA_ERROR_NO_BINARY_FOR_GPU) *name = "CUDA_ERROR_NO_BINARY_FOR_GPU";
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  DRIVER_CALL;
  *device = state.devices.at(state.current());
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  DRIVER_CALL;
  if (!state.devices.contains(context)) fake::die("a destroyed context was used");
  fake::pushed_context = context;
  ++fake::pushes;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  *context = fake::pushed_context;
  --fake::pushes;
  DRIVER_CALL;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  DRIVER_CALL;
  std::map<CUdevice_attribute, int> h100 = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, fake::trap("ampere") ? 8 : 9},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1980000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2619000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 1}};
  h100[CU_DEVICE_ATTRIBUTE_MPS_ENABLED] = fake::trap("mps") ? 1 : 0;
  h100[CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT] = fake::trap("watchdog") ? 1 : 0;
  h100[CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES] =
      std::getenv("FAKE_LINK") != nullptr ? 1 : 0;
  *value = h100[attribute];
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  DRIVER_CALL;
  const char* chosen = std::getenv("FAKE_NAME");
  std::strncpy(name, chosen != nullptr ? chosen : "Fake GPU", static_cast<std::size_t>(size));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  DRIVER_CALL;
  std::memset(uuid, 0xfa, sizeof *uuid);
  const char* first = std::getenv("FAKE_GPU");
  uuid->bytes[0] = static_cast<char>(0xfa - device - (first != nullptr ? std::stoi(first) : 0));
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  DRIVER_CALL;
  *bytes = std::size_t{80} << 30U;
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  DRIVER_CALL;
  *total = std::size_t{80} << 30U;
  *free = fake::trap("full") ? 0 : *total >> (state.checkpoints > 0 ? 1U : 0U);
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* /*value*/, CUpointer_attribute /*attribute*/, CUdeviceptr address) {
  DRIVER_CALL;
  return state.allocations.contains(address) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuCtxRecordEvent(CUcontext /*context*/, CUevent /*event*/) {
  DRIVER_CALL;
  state.capture_invalidated |= !state.captures.empty();
  return state.captures.empty() ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult cuEventQuery(CUevent /*event*/) {
  DRIVER_CALL;
  if (state.advance() && state.faulted) return CUDA_ERROR_ILLEGAL_ADDRESS;
  return state.advance() && fake::gpu_has_reached(state.gpu_time) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  DRIVER_CALL;
  *status = state.captures.contains(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

// A green context's handle is its stream's.
CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx* green) {
  DRIVER_CALL;
  *green = state.green_streams.contains(stream) ? reinterpret_cast<CUgreenCtx>(stream) : nullptr;
  return CUDA_SUCCESS;
}

CUresult cuGreenCtxGetDevResource(CUgreenCtx green, CUdevResource* resource, CUdevResourceType /*type*/) {
  DRIVER_CALL;
  resource->sm.smCount = state.green_streams.at(reinterpret_cast<CUstream>(green));
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  DRIVER_CALL;
  if (reinterpret_cast<fake::Function*>(function)->lazy) return CUDA_ERROR_INVALID_HANDLE;
  *name = function_of(function).name.c_str();
  return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  DRIVER_CALL;
  *name = function_of(kernel).name.c_str();
  return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  if (!is_loaded(kernel)) fake::occupy_driver();
  DRIVER_CALL;
  fake::load(function_of(kernel));
  *function = fake::function_handle(function_of(kernel));
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset, std::size_t* size) {
  DRIVER_CALL;
  *offset = index * sizeof(fake::Work);
  *size = index == 0 ? sizeof(fake::Work) : sizeof(CUdeviceptr);
  return index < (function_of(function).is_copy() ? 2U : 1U) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
