#include "timing/shared_trace.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "timing/records.hpp"

namespace flopstat {
namespace {

// Calls `visit` with the record as its own type, if it has a start and an end. Later versions of each only
// add fields.
template <class Visit>
void visit_timed(CUpti_Activity& record, const Visit& visit) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return visit(reinterpret_cast<CUpti_ActivityKernel9&>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return visit(reinterpret_cast<CUpti_ActivityMemcpy5&>(record));
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return visit(reinterpret_cast<CUpti_ActivityMemset4&>(record));
    case CUPTI_ACTIVITY_KIND_DRIVER:
    case CUPTI_ACTIVITY_KIND_RUNTIME:
      return visit(reinterpret_cast<CUpti_ActivityAPI&>(record));
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
      return visit(reinterpret_cast<CUpti_ActivitySynchronization&>(record));
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return visit(reinterpret_cast<CUpti_ActivityOverhead3&>(record));
    default:
      return;
  }
}

// Copies between peers come as plain ones unless their own kind is on, as the Tracer has it.
CUpti_ActivityKind asked_as(CUpti_ActivityKind kind) {
  return kind == CUPTI_ACTIVITY_KIND_MEMCPY2 ? CUPTI_ACTIVITY_KIND_MEMCPY : kind;
}

double since(std::uint64_t earlier, std::uint64_t time) {
  return static_cast<double>(static_cast<std::int64_t>(time - earlier));
}

}  // namespace

bool SharedTrace::is_tracers(CUpti_ActivityKind kind) {
  return kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || asked_as(kind) == CUPTI_ACTIVITY_KIND_MEMCPY ||
         kind == CUPTI_ACTIVITY_KIND_MEMSET;
}

// The thread may lose the CPU in any one try.
template <class Clock>
SharedTrace::Reading SharedTrace::read(const Clock& clock) {
  constexpr int tries = 4;
  Reading best;
  std::int64_t shortest = INT64_MAX;
  for (int each = 0; each < tries; ++each) {
    const std::int64_t before = steady_nanoseconds();
    const std::uint64_t value = clock();
    const std::int64_t length = steady_nanoseconds() - before;
    if (length < shortest) best = {before + (length / 2), value};
    shortest = std::min(shortest, length);
  }
  return best;
}

void SharedTrace::set_callbacks(CUpti_BuffersCallbackRequestFunc request,
                                CUpti_BuffersCallbackCompleteFunc complete) {
  const std::scoped_lock lock(mutex_);
  request_ = request;
  complete_ = complete;
  if (request == nullptr) buffer_ = {};
}

void SharedTrace::set_clock(CUpti_TimestampCallbackFunc clock) {
  const std::scoped_lock lock(mutex_);
  clock_ = clock;
  if (clock != nullptr) its_origin_ = read(clock);
}

bool SharedTrace::switch_kind(CUpti_ActivityKind kind, bool is_wanted) {
  const Reading now = read([&] {
    std::uint64_t time = 0;
    api_.cuptiGetTimestamp(&time);
    return time;
  });
  const std::scoped_lock lock(mutex_);
  if (!is_wanted) {
    if (wanted_now_.erase(kind) > 0 && wanted_now_.empty()) intervals_.back().end = now.value;
    return !wanted_now_.empty();
  }
  if (intervals_.empty()) cupti_origin_ = now;
  if (wanted_now_.empty()) intervals_.push_back({now.value});
  wanted_now_.insert(kind);
  wanted_.insert(asked_as(kind));
  if (buffer_.empty()) take_buffer();
  return true;
}

void SharedTrace::ignore_stream(std::uint32_t stream) {
  const std::scoped_lock lock(mutex_);
  own_streams_.insert(stream);
}

bool SharedTrace::wants(CUpti_Activity& record) const {
  if (!is_tracers(record.kind)) return true;
  bool is_wanted = wanted_.contains(asked_as(record.kind));
  visit_timed(record, [&](const auto& timed) {
    if constexpr (requires { timed.streamId; }) is_wanted &= !own_streams_.contains(timed.streamId);
    is_wanted &= std::ranges::any_of(
        intervals_, [&](Interval each) { return each.start <= timed.start && timed.start <= each.end; });
  });
  return is_wanted;
}

void SharedTrace::adapt(CUpti_Activity& record, Reading present) {
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    auto& kernel = reinterpret_cast<CUpti_ActivityKernel9&>(record);
    if (const auto original = original_of(kernel.name != nullptr ? kernel.name : ""))
      kernel.name = names_.emplace(*original).first->c_str();
  }
  if (clock_ == nullptr) return;
  const double rate =
      since(its_origin_.value, present.value) / static_cast<double>(present.steady - its_origin_.steady);
  const auto convert = [&](std::uint64_t time) -> std::uint64_t {
    const double nanoseconds =
        since(cupti_origin_.value, time) + static_cast<double>(cupti_origin_.steady - its_origin_.steady);
    return time == 0 ? 0 : its_origin_.value + static_cast<std::uint64_t>(std::llround(nanoseconds * rate));
  };
  visit_timed(record, [&](auto& timed) {
    timed.start = convert(timed.start);
    timed.end = convert(timed.end);
  });
}

void SharedTrace::pass_on(std::span<std::uint8_t> records) {
  const std::scoped_lock lock(mutex_);
  if (buffer_.empty()) return;
  const Reading present = clock_ != nullptr ? read(clock_) : Reading{};
  const auto after = [&](CUpti_Activity* record) {
    const bool has_more =
        api_.cuptiActivityGetNextRecord(records.data(), records.size(), &record) == CUPTI_SUCCESS;
    return has_more ? reinterpret_cast<std::uint8_t*>(record) : records.data() + records.size();
  };
  for (std::uint8_t* next = after(nullptr); next != records.data() + records.size();) {
    auto* const record = reinterpret_cast<CUpti_Activity*>(next);
    next = after(record);
    if (!wants(*record)) continue;
    const auto size = static_cast<std::size_t>(next - reinterpret_cast<std::uint8_t*>(record));
    if (used_ + size > buffer_.size()) {
      give_buffer_back();
      take_buffer();
    }
    if (size > buffer_.size()) return;
    adapt(*static_cast<CUpti_Activity*>(std::memcpy(&buffer_[used_], record, size)), present);
    used_ += size;
  }
}

void SharedTrace::hand_over(bool is_forced) {
  const std::scoped_lock lock(mutex_);
  give_buffer_back();
  if (is_forced && wanted_now_.empty()) {
    wanted_.clear();
    intervals_.clear();
  }
  if (!intervals_.empty()) take_buffer();
}

void SharedTrace::take_buffer() {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  std::size_t most_records = 0;
  if (request_ != nullptr) request_(&bytes, &size, &most_records);
  buffer_ = {bytes, bytes != nullptr ? size : 0};
  used_ = 0;
}

void SharedTrace::give_buffer_back() {
  if (!buffer_.empty()) complete_(nullptr, 0, buffer_.data(), buffer_.size(), used_);
  buffer_ = {};
}

}  // namespace flopstat
