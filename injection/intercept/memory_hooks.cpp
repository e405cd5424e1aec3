#include "intercept/memory_hooks.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace flopstat {
namespace {

std::uint64_t address_of(CUdeviceptr pointer) { return pointer; }
std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

void add_memory(Session& session, const CUpti_CallbackData& call, std::uint64_t address, std::uint64_t size,
                MemoryType type) {
  session.update([&](Program& program) {
    if (type != MemoryType::device) program.threads.start();
    program.memory.add(address, {size, type, call.context});
  });
}

template <class Parameters>
void allocating(Session& session, const CUpti_CallbackData& call) {
  session.before_allocation(parameters<Parameters>(call).bytesize);
}

template <class Parameters, MemoryType type>
void allocated(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<Parameters>(call);
  if constexpr (requires { from.pp; }) {
    add_memory(session, call, address_of(*from.pp), from.bytesize, type);
  } else {
    add_memory(session, call, *from.dptr, from.bytesize, type);
  }
}

void allocating_pitched(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuMemAllocPitch_v2_params>(call);
  session.before_allocation(from.WidthInBytes * from.Height);
}

void allocated_pitched(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuMemAllocPitch_v2_params>(call);
  add_memory(session, call, *from.dptr, *from.pPitch * from.Height, MemoryType::device);
}

void creating_handle(Session& session, const CUpti_CallbackData& call) {
  session.before_allocation(parameters<cuMemCreate_params>(call).size);
}

void created_handle(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuMemCreate_params>(call);
  if (from.prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE) return;
  session.update([&](Program& program) { program.memory.add_handle(*from.handle, from.prop->location.id); });
}

void releasing_handle(Session& session, const CUpti_CallbackData& call) {
  session.update(
      [&](Program& program) { program.memory.remove_handle(parameters<cuMemRelease_params>(call).handle); });
}

void mapped(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuMemMap_params>(call);
  session.update([&](Program& program) { program.memory.map(from.ptr, from.size, from.handle); });
}

void granting_access(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuMemSetAccess_params>(call);
  if (from.desc == nullptr) return;
  session.update([&](Program& program) {
    const MemoryMap::Region* region = program.memory.find(from.ptr);
    const auto is_its_owner = [&](const CUmemAccessDesc& to) {
      return region != nullptr && to.location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
             to.location.id == region->device;
    };
    if (!std::ranges::all_of(std::span(from.desc, from.count), is_its_owner)) program.memory.note_sharing();
  });
}

void registered(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuMemHostRegister_v2_params>(call);
  add_memory(session, call, address_of(from.p), from.bytesize, MemoryType::shared);
}

void opened_ipc(Session& session, const CUpti_CallbackData& call) {
  const CUdeviceptr address = *parameters<cuIpcOpenMemHandle_v2_params>(call).pdptr;
  std::size_t size = 1;
  session.api().cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address);
  add_memory(session, call, address, size, MemoryType::shared);
}

// On entry, since afterwards another thread may already have been given the same address.
template <class Parameters, auto member>
void freeing(Session& session, const CUpti_CallbackData& call) {
  session.update(
      [&](Program& program) { program.memory.remove(address_of(parameters<Parameters>(call).*member)); });
}

// On entry, so that it waits for a replay that is under way.
void began_sharing(Session& session, const CUpti_CallbackData& /*call*/) {
  session.update([](Program& program) { program.memory.note_sharing(); });
}

}  // namespace

std::vector<Hook> memory_hooks() {
  using enum MemoryType;
  return {
      {FLOPSTAT_DRIVER(cuMemAlloc_v2), allocating<cuMemAlloc_v2_params>,
       allocated<cuMemAlloc_v2_params, device>},
      {FLOPSTAT_DRIVER(cuMemAllocAsync), allocating<cuMemAllocAsync_params>,
       allocated<cuMemAllocAsync_params, device>},
      {FLOPSTAT_DRIVER(cuMemAllocAsync_ptsz), allocating<cuMemAllocAsync_ptsz_params>,
       allocated<cuMemAllocAsync_ptsz_params, device>},
      {FLOPSTAT_DRIVER(cuMemAllocFromPoolAsync), allocating<cuMemAllocFromPoolAsync_params>,
       allocated<cuMemAllocFromPoolAsync_params, device>},
      {FLOPSTAT_DRIVER(cuMemAllocFromPoolAsync_ptsz), allocating<cuMemAllocFromPoolAsync_ptsz_params>,
       allocated<cuMemAllocFromPoolAsync_ptsz_params, device>},
      {FLOPSTAT_DRIVER(cuMemAllocPitch_v2), allocating_pitched, allocated_pitched},
      {FLOPSTAT_DRIVER(cuMemCreate), creating_handle, created_handle},
      {FLOPSTAT_DRIVER(cuMemRelease), releasing_handle},
      {FLOPSTAT_DRIVER(cuMemMap), nullptr, mapped},
      {FLOPSTAT_DRIVER(cuMemSetAccess), granting_access},
      {FLOPSTAT_DRIVER(cuMemAllocManaged), nullptr, allocated<cuMemAllocManaged_params, managed>},
      {FLOPSTAT_DRIVER(cuMemAllocHost_v2), nullptr, allocated<cuMemAllocHost_v2_params, pinned>},
      {FLOPSTAT_DRIVER(cuMemHostAlloc), nullptr, allocated<cuMemHostAlloc_params, pinned>},
      {FLOPSTAT_DRIVER(cuMemHostRegister_v2), nullptr, registered},
      {FLOPSTAT_DRIVER(cuIpcOpenMemHandle), nullptr, opened_ipc},
      {FLOPSTAT_DRIVER(cuIpcOpenMemHandle_v2), nullptr, opened_ipc},

      {FLOPSTAT_DRIVER(cuMemFree_v2), freeing<cuMemFree_v2_params, &cuMemFree_v2_params::dptr>},
      {FLOPSTAT_DRIVER(cuMemFreeAsync), freeing<cuMemFreeAsync_params, &cuMemFreeAsync_params::dptr>},
      {FLOPSTAT_DRIVER(cuMemFreeAsync_ptsz),
       freeing<cuMemFreeAsync_ptsz_params, &cuMemFreeAsync_ptsz_params::dptr>},
      {FLOPSTAT_DRIVER(cuMemUnmap), freeing<cuMemUnmap_params, &cuMemUnmap_params::ptr>},
      {FLOPSTAT_DRIVER(cuMemFreeHost), freeing<cuMemFreeHost_params, &cuMemFreeHost_params::p>},
      {FLOPSTAT_DRIVER(cuMemHostUnregister),
       freeing<cuMemHostUnregister_params, &cuMemHostUnregister_params::p>},
      {FLOPSTAT_DRIVER(cuIpcCloseMemHandle),
       freeing<cuIpcCloseMemHandle_params, &cuIpcCloseMemHandle_params::dptr>},

      {FLOPSTAT_DRIVER(cuCtxEnablePeerAccess), began_sharing},
      {FLOPSTAT_DRIVER(cuIpcGetMemHandle), began_sharing},
      {FLOPSTAT_DRIVER(cuMemExportToShareableHandle), began_sharing},
      {FLOPSTAT_DRIVER(cuMemImportFromShareableHandle), began_sharing},
      {FLOPSTAT_DRIVER(cuMemPoolExportPointer), began_sharing},
      {FLOPSTAT_DRIVER(cuMemPoolImportPointer), began_sharing},
      {FLOPSTAT_DRIVER(cuImportExternalMemory), began_sharing},
      {FLOPSTAT_DRIVER(cuMemPoolSetAccess), began_sharing},
      {FLOPSTAT_DRIVER(cuGraphicsMapResources), began_sharing},
      {FLOPSTAT_DRIVER(cuGraphicsMapResources_ptsz), began_sharing},
      // Either comes before memory is registered for RDMA.
      {FLOPSTAT_DRIVER(cuPointerSetAttribute), began_sharing},
      {FLOPSTAT_DRIVER(cuMemGetHandleForAddressRange), began_sharing},
  };
}

bool changes_memory(std::string_view call) {
  constexpr std::array starts = {
      "cuMemcpy",           "cuMemset",       "cuMemFree",      "cuMemUnmap",      "cuStreamWriteValue",
      "cuStreamBatchMemOp", "cuArrayDestroy", "cuModuleUnload", "cuLibraryUnload", "cuMemBatchDecompress"};
  return std::ranges::any_of(starts, [&](const char* start) { return call.starts_with(start); });
}

}  // namespace flopstat
