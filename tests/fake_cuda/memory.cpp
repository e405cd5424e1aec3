// The driver's memory functions.
#include <algorithm>
#include <cstring>

#include "calls.hpp"

using fake::machine;
using fake::succeeding;

namespace {

// New memory is not clear. Of a huge allocation, only the start is there.
CUdeviceptr allocate(std::size_t bytes = 0) {
  constexpr std::size_t huge = std::size_t{1} << 30U;
  bytes = std::max(bytes < huge ? bytes : 0, sizeof(fake::Data));
  const auto address =
      reinterpret_cast<CUdeviceptr>(new (std::memset(operator new(bytes), 0xa5, bytes)) fake::Data);
  machine().allocations[address] = {bytes, machine().current()};
  return address;
}

}  // namespace

void* fake::device_memory(CUdeviceptr address, std::size_t bytes) {
  const auto after = machine().allocations.upper_bound(address);
  if (after == machine().allocations.begin()) die("memory outside any allocation was used");
  const auto& [start, allocation] = *std::prev(after);
  if (address + bytes > start + allocation.first) die("memory outside any allocation was used");
  if (!machine().devices.contains(allocation.second)) die("memory of a destroyed context was used");
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  const auto take = [&](std::uint32_t) {
    if (fake::fails_for_flopstat("cuMemAlloc_v2")) return CUDA_ERROR_OUT_OF_MEMORY;
    if (machine().checkpoints > 0 && bytes > std::size_t{40} << 30U) fake::die("saved memory left no room");
    *address = allocate(bytes);
    return CUDA_SUCCESS;
  };
  CALL(cuMemAlloc_v2, take, address, bytes);
}

CUresult cuMemAllocHost(void** address, std::size_t bytes) {
  FAKE_CALL(CUDA_ERROR_OUT_OF_MEMORY);
  *address = std::memset(operator new(bytes), 0x5a, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* /*host*/, CUdeviceptr /*device*/, std::size_t /*bytes*/) {
  fake::occupy_driver();
  return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  CALL(cuIpcOpenMemHandle_v2, succeeding([&] { *address = allocate(); }), address, handle, flags);
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned flags) {
  const auto pin = [&] { *address = machine().pinned.emplace_back(new int{}); };
  CALL(cuMemHostAlloc, succeeding(pin), address, bytes, flags);
}

void fake_copy_word(int* to, int value) {
  machine().has_copier = true;
  fake::call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2, nullptr,
             succeeding([&] { std::atomic_ref(*to).store(value); }), CUPTI_CB_DOMAIN_DRIVER_API, false);
}

void fake_copy(CUmemorytype from, CUmemorytype to, std::uint64_t bytes, std::uint64_t nanoseconds) {
  CUpti_ActivityMemcpyKind kind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOD;
  if (from == CU_MEMORYTYPE_HOST) kind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
  if (to == CU_MEMORYTYPE_HOST) kind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
  fake::call(CUPTI_DRIVER_TRACE_CBID_cuMemcpy, nullptr, [&](std::uint32_t correlation) {
    machine().record_copy({kind, bytes, correlation, nullptr, nanoseconds});
    return CUDA_SUCCESS;
  });
}

void fake_queue_copy(bool to_host, std::uint64_t bytes, std::uint64_t nanoseconds) {
  fake_idle(nanoseconds);
  fake::call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync, nullptr, [&](std::uint32_t correlation) {
    machine().record_copy({to_host ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH : CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, bytes,
                           correlation, nullptr, nanoseconds, machine().gpu_time});
    return CUDA_SUCCESS;
  });
}

// A handle is the address of its memory.
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                     const CUmemAllocationProp* where, unsigned long long flags) {
  CALL(cuMemCreate, succeeding([&] { *handle = allocate(); }), handle, bytes, where, flags);
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* shared,
                                        CUmemAllocationHandleType type) {
  CALL(cuMemImportFromShareableHandle, succeeding([&] { *handle = allocate(); }), handle, shared, type);
}

CUresult cuMemMap(CUdeviceptr address, std::size_t bytes, std::size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  CALL(cuMemMap, succeeding([] {}), address, bytes, offset, handle, flags);
}

CUresult cuMemSetAccess(CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc* to,
                        std::size_t count) {
  CALL(cuMemSetAccess, succeeding([] {}), address, bytes, to, count);
}

CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  CALL(cuPointerSetAttribute, succeeding([] {}), value, attribute, address);
}
