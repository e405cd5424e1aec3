#include "cupti/tracer.hpp"

#include <algorithm>
#include <chrono>
#include <new>
#include <utility>

namespace flopstat {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t buffer_bytes = 1U << 20U;
constexpr std::chrono::nanoseconds usual_flush = 50ms;
constexpr std::chrono::nanoseconds longest_wait_for_flush = 100ms;
constexpr std::chrono::nanoseconds time_between_waits = 5s;

// CUPTI's buffer callbacks carry no user data.
Tracer* the_tracer = nullptr;

std::int64_t steady_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::array<std::uint32_t, 3> extent(std::int32_t x, std::int32_t y, std::int32_t z) {
  return {static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y), static_cast<std::uint32_t>(z)};
}

}  // namespace

Tracer::Tracer(const Api& api) : api_(api) {
  the_tracer = this;
  FLOPSTAT_CHECK(api_, cuptiGetTimestamp, &cupti_origin_);
  steady_origin_ = steady_nanoseconds();
  FLOPSTAT_CHECK(api_, cuptiActivityRegisterCallbacks, lend_buffer, take_buffer);
  set_enabled(true);
}

double Tracer::now() const { return static_cast<double>(steady_nanoseconds() - steady_origin_) * 1e-9; }

void Tracer::set_enabled(bool enabled) {
  const std::scoped_lock lock(control_);
  if (enabled == enabled_) return;
  if (enabled) {
    FLOPSTAT_CHECK(api_, cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  } else {
    FLOPSTAT_CHECK(api_, cuptiActivityDisable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }
  enabled_ = enabled;
  if (with_copies_) switch_copies(enabled);
}

void Tracer::trace_copies() {
  const std::scoped_lock lock(control_);
  if (!std::exchange(with_copies_, true) && enabled_) switch_copies(true);
}

// No figure comes from their records, so a failure stops nothing.
void Tracer::switch_copies(bool enabled) const {
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET})
    (enabled ? api_.cuptiActivityEnable : api_.cuptiActivityDisable)(kind);
}

void Tracer::flush(bool unfinished) {
  const std::scoped_lock lock(control_);
  // A failure shows later, as launches without records.
  if (enabled_ || unfinished) api_.cuptiActivityFlushAll(unfinished ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  read_delivered();
}

void Tracer::flush_in_background() {
  const std::scoped_lock lock(control_);
  if (read_delivered() || !enabled_) return;
  flush_due_ = steady_nanoseconds() + usual_flush.count();
  api_.cuptiActivityFlushAll(0);
  flush_due_ = 0;
  read_delivered();
}

void Tracer::wait_for_flush(std::int64_t due) {
  if (steady_nanoseconds() < due || std::unique_lock(control_, longest_wait_for_flush)) return;
  // It waits for something else, perhaps for this launch.
  flush_due_.compare_exchange_strong(due, steady_nanoseconds() + time_between_waits.count());
}

bool Tracer::read_delivered() {
  std::vector<Buffer> buffers;
  {
    const std::scoped_lock delivery(buffers_);
    buffers.swap(filled_);
  }
  for (const Buffer& buffer : buffers) read(buffer);
  return !buffers.empty();
}

std::vector<KernelRun> Tracer::take_runs() {
  const std::scoped_lock lock(control_);
  return std::exchange(runs_, {});
}

void Tracer::read(const Buffer& buffer) {
  const double present = now();
  CUpti_Activity* record = nullptr;
  while (api_.cuptiActivityGetNextRecord(buffer.bytes(), buffer.valid_bytes, &record) == CUPTI_SUCCESS) {
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    // Later versions of the record only add fields.
    const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(record);
    const double seconds = static_cast<double>(kernel.end - kernel.start) * 1e-9;
    const bool plausible = kernel.start != 0 && kernel.end > kernel.start && seconds <= present;
    const double start = static_cast<double>(static_cast<std::int64_t>(kernel.start - cupti_origin_)) * 1e-9;
    runs_.push_back({.correlation = kernel.correlationId,
                     .device = static_cast<int>(kernel.deviceId),
                     .in_graph = kernel.graphId != 0,
                     .node = node_number(kernel.graphNodeId),
                     .symbol = kernel.name != nullptr ? kernel.name : "",
                     .geometry = {extent(kernel.gridX, kernel.gridY, kernel.gridZ),
                                  extent(kernel.blockX, kernel.blockY, kernel.blockZ),
                                  static_cast<std::uint32_t>(kernel.dynamicSharedMemory)},
                     .start = start,
                     .seconds = plausible ? std::optional(seconds) : std::nullopt,
                     .delivered = present});
  }
}

void Tracer::lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) noexcept {
  *buffer = nullptr;
  *size = 0;
  *max_records = 0;
  try {
    // NOLINTNEXTLINE(*-avoid-c-arrays)
    Buffer fresh{std::make_unique_for_overwrite<std::uint64_t[]>(buffer_bytes / sizeof(std::uint64_t))};
    const std::scoped_lock lock(the_tracer->buffers_);
    *buffer = the_tracer->lent_.emplace_back(std::move(fresh)).bytes();
    *size = buffer_bytes;
  } catch (const std::bad_alloc&) {
    return;  // CUPTI drops the records, and their launches are reported as lost
  }
}

void Tracer::take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                         std::size_t /*size*/, std::size_t valid) noexcept {
  const std::scoped_lock lock(the_tracer->buffers_);
  std::vector<Buffer>& lent = the_tracer->lent_;
  const auto ours = std::ranges::find(lent, buffer, &Buffer::bytes);
  if (ours == lent.end()) return;  // another tool's
  Buffer returned = std::move(*ours);
  lent.erase(ours);
  returned.valid_bytes = valid;
  try {
    the_tracer->filled_.push_back(std::move(returned));
  } catch (const std::bad_alloc&) {
    return;
  }
}

}  // namespace flopstat
