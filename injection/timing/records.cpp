#include "timing/records.hpp"

#include "sass/probed_kernel.hpp"

namespace flopstat {
namespace {

std::array<std::uint32_t, 3> extent(std::int32_t x, std::int32_t y, std::int32_t z) {
  return {static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y), static_cast<std::uint32_t>(z)};
}

template <class Record>
std::optional<double> seconds_of(const Record& record, double present) {
  const double seconds = static_cast<double>(record.end - record.start) * 1e-9;
  const bool plausible = record.start != 0 && record.end > record.start && seconds <= present;
  return plausible ? std::optional(seconds) : std::nullopt;
}

// Later versions of each record only add fields.
const CUpti_ActivityKernel9* as_kernel(const CUpti_Activity& record) {
  const bool is_kernel = record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  return is_kernel ? reinterpret_cast<const CUpti_ActivityKernel9*>(&record) : nullptr;
}

// That of a copy between peers starts like any other's.
const CUpti_ActivityMemcpy5* as_copy(const CUpti_Activity& record) {
  const bool is_copy =
      record.kind == CUPTI_ACTIVITY_KIND_MEMCPY || record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2;
  return is_copy ? reinterpret_cast<const CUpti_ActivityMemcpy5*>(&record) : nullptr;
}

KernelRun read_kernel(const CUpti_ActivityKernel9& kernel, TraceTime time) {
  return {.correlation = kernel.correlationId,
          .device = static_cast<int>(kernel.deviceId),
          .stream = kernel.streamId,
          .in_graph = kernel.graphId != 0,
          .node = node_number(kernel.graphNodeId),
          .symbol = kernel.name != nullptr ? kernel.name : "",
          .geometry = {extent(kernel.gridX, kernel.gridY, kernel.gridZ),
                       extent(kernel.blockX, kernel.blockY, kernel.blockZ),
                       static_cast<std::uint32_t>(kernel.dynamicSharedMemory)},
          .start = static_cast<double>(static_cast<std::int64_t>(kernel.start - time.origin)) * 1e-9,
          .seconds = seconds_of(kernel, time.present),
          .delivered = time.present};
}

std::optional<Route> route_of(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return Route::to_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return Route::to_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
      return Route::within_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return Route::to_peer;
    default:
      return std::nullopt;
  }
}

}  // namespace

void Records::add(const CUpti_Activity& record, TraceTime time) {
  if (const auto* kernel = as_kernel(record)) {
    runs.push_back(read_kernel(*kernel, time));
  } else if (const auto* copy = as_copy(record)) {
    if (const std::optional<Route> route = route_of(copy->copyKind)) {
      copies.push_back({static_cast<int>(copy->deviceId), *route, static_cast<double>(copy->bytes),
                        seconds_of(*copy, time.present), copy->correlationId, copy->streamId,
                        static_cast<double>(static_cast<std::int64_t>(copy->start - time.origin)) * 1e-9});
    }
  }
}

bool lacks_times(const CUpti_Activity& record, TraceTime time) {
  if (const auto* kernel = as_kernel(record)) return !seconds_of(*kernel, time.present);
  const auto* copy = as_copy(record);
  return copy != nullptr && !seconds_of(*copy, time.present);
}

std::optional<std::string_view> original_of(std::string_view symbol) {
  if (!symbol.ends_with(sass::probed_suffix)) return std::nullopt;
  return symbol.substr(0, symbol.size() - sass::probed_suffix.size());
}

}  // namespace flopstat
