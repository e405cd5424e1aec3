#include "timing/tracer.hpp"

#include <algorithm>
#include <chrono>
#include <new>
#include <utility>

#include "host/manners.hpp"

namespace flopstat {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t buffer_bytes = 1U << 20U;
constexpr std::size_t small_buffer_bytes = 1U << 15U;
constexpr std::size_t most_spare_buffers = 32;
constexpr std::chrono::nanoseconds usual_flush = 50ms;
constexpr std::chrono::nanoseconds longest_wait_for_flush = 100ms;
constexpr std::chrono::nanoseconds time_between_waits = 5s;

// CUPTI's buffer callbacks carry no user data.
Tracer* the_tracer = nullptr;

// From device memory a flush has to copy them, and that copy waits for every queued kernel once the program
// frees memory, loads code or copies to pageable memory. Confidential computing refuses this, and still
// traces.
void keep_timestamps_on_the_host(const Api& api) {
  std::uint8_t pinned = 1;
  std::size_t size = sizeof pinned;
  api.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, &size, &pinned);
}

}  // namespace

Tracer::Tracer(const Api& api, std::function<bool()> await_quiet)
    : api_(api), await_quiet_(std::move(await_quiet)) {
  FLOPSTAT_CHECK(api_, cuptiGetTimestamp, &cupti_origin_);
  steady_origin_ = steady_nanoseconds();
}

void Tracer::start() {
  const std::scoped_lock lock(control_);
  the_tracer = this;
  keep_timestamps_on_the_host(api_);
  FLOPSTAT_CHECK(api_, cuptiActivityRegisterCallbacks, lend_buffer, take_buffer);
  record_sizes_ = measure_records(api_);
  set_enabled(true);
}

void Tracer::share(bool is_shared) {
  if (is_shared) trace_memsets();
  const std::scoped_lock lock(control_);
  is_shared_ = is_shared;
  apply(rest_);
}

std::int64_t Tracer::nanoseconds() const { return steady_nanoseconds() - steady_origin_; }

double Tracer::now() const { return static_cast<double>(nanoseconds()) * 1e-9; }

void Tracer::pause() {
  const std::scoped_lock lock(control_);
  // CUPTI's own thread holds its locks while it delivers a buffer.
  if (api_.has_racy_tracing()) wait_for_readers();
  set_enabled(false);
  ++pauses_;
}

void Tracer::resume() {
  const std::scoped_lock lock(control_);
  if (--pauses_ == 0) apply(rest_);
}

void Tracer::rest(Rest rest) {
  const std::scoped_lock lock(control_);
  apply(rest);
}

// If it throws, copies are left traced.
void Tracer::apply(Rest rest) {
  const Rest in_effect = is_shared_ ? Rest::none : rest;
  if (in_effect != Rest::kernels_and_copies) switch_copies(true);
  set_enabled(pauses_ == 0 && in_effect == Rest::none);
  if (in_effect == Rest::kernels_and_copies) switch_copies(false);
  rest_ = rest;
}

void Tracer::switch_copies(bool enabled) {
  if (std::exchange(copies_enabled_, enabled) == enabled) return;
  const auto set = enabled ? api_.cuptiActivityEnable : api_.cuptiActivityDisable;
  if (set(CUPTI_ACTIVITY_KIND_MEMCPY) != CUPTI_SUCCESS || set(CUPTI_ACTIVITY_KIND_MEMCPY2) != CUPTI_SUCCESS)
    were_copies_refused_ = were_copies_refused_ || enabled;
  if (with_memsets_) switch_memsets(enabled);
}

void Tracer::set_enabled(bool enabled) {
  if (enabled == enabled_) return;
  if (enabled) {
    FLOPSTAT_CHECK(api_, cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  } else {
    FLOPSTAT_CHECK(api_, cuptiActivityDisable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }
  enabled_ = enabled;
}

void Tracer::trace_memsets() {
  const std::scoped_lock lock(control_);
  if (!std::exchange(with_memsets_, true) && copies_enabled_) switch_memsets(true);
}

// Only ever with copies, since CUPTI stops tracing those when memsets are switched off. No figure comes from
// memsets' records, so a failure stops nothing.
void Tracer::switch_memsets(bool enabled) const {
  (enabled ? api_.cuptiActivityEnable : api_.cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_MEMSET);
}

void Tracer::flush(Flush which) {
  const std::scoped_lock lock(control_);
  const bool forced = which == Flush::all;
  if (pauses_ == 0 || forced) close_buffers(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  read_lent_buffers();
  wait_for_readers();
  unreturned_ = 0;
  has_news_ = false;
}

void Tracer::flush_in_background() {
  const std::scoped_lock lock(control_);
  if (!has_news_.exchange(false) && pauses_ == 0) {
    flush_due_ = steady_nanoseconds() + usual_flush.count();
    close_buffers(0);
    flush_due_ = 0;
    has_news_ = false;
  }
  read_lent_buffers();
}

void Tracer::close_buffers(std::uint32_t flags) {
  if (api_.has_racy_tracing() && !await_quiet_() && flags == 0) return;
  just_flushed_ = true;
  // A failure shows later, as launches without records.
  api_.cuptiActivityFlushAll(flags);
}

void Tracer::read_lent_buffers() {
  const std::scoped_lock lock(buffers_);
  for (RecordBuffer& buffer : lent_) {
    Records ended = buffer.read_ended(record_sizes_, {cupti_origin_, now()});
    if (!ended.empty()) records_.push_back(std::move(ended));
  }
}

// CUPTI's own thread may have been given a buffer just before a flush.
void Tracer::wait_for_readers() const {
  for (int readers = readers_; readers > 0; readers = readers_) readers_.wait(readers);
}

bool Tracer::is_flush_overdue() const {
  const std::int64_t due = flush_due_.load(std::memory_order_relaxed);
  return due != 0 && steady_nanoseconds() >= due;
}

std::chrono::nanoseconds Tracer::wait_for_flush(std::int64_t due) {
  const std::int64_t start = steady_nanoseconds();
  if (start < due) return {};
  // If the flush does not end, it waits for something else, perhaps for this launch.
  if (!std::unique_lock(control_, longest_wait_for_flush))
    flush_due_.compare_exchange_strong(due, steady_nanoseconds() + time_between_waits.count());
  return std::chrono::nanoseconds(steady_nanoseconds() - start);
}

std::vector<Records> Tracer::take_records() {
  const std::scoped_lock lock(buffers_);
  return std::exchange(records_, {});
}

bool Tracer::is_backed_up() {
  constexpr std::size_t several = 4;
  const std::scoped_lock lock(buffers_);
  return records_.size() >= several;
}

std::size_t Tracer::lent_bytes() {
  const std::scoped_lock lock(buffers_);
  std::size_t bytes = 0;
  for (RecordBuffer& buffer : lent_) bytes += buffer.bytes().size();
  return bytes;
}

void Tracer::lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) noexcept {
  *buffer = nullptr;
  *size = 0;
  *max_records = 0;
  try {
    const std::scoped_lock lock(the_tracer->buffers_);
    std::vector<RecordBuffer>& lent = the_tracer->lent_;
    std::vector<RecordBuffer>& spare = the_tracer->spare_;
    // A long queue holds on to one for each flush, with few records in it.
    const bool is_small = the_tracer->just_flushed_.exchange(false) && lent.size() >= most_unreturned;
    if (is_small || spare.empty()) {
      lent.emplace_back(is_small ? small_buffer_bytes : buffer_bytes);
    } else {
      lent.push_back(std::move(spare.back()));
      spare.pop_back();
    }
    ++the_tracer->unreturned_;
    *buffer = lent.back().bytes().data();
    *size = lent.back().bytes().size();
  } catch (const std::bad_alloc&) {
    return;  // CUPTI drops the records, and their launches are reported as lost
  }
}

void Tracer::take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                         std::size_t /*size*/, std::size_t valid) noexcept {
  ++the_tracer->readers_;
  try {
    the_tracer->read_buffer(buffer, valid);
  } catch (const std::bad_alloc&) {
    warn("out of memory; some launches will lack their times");
  }
  --the_tracer->readers_;
  the_tracer->readers_.notify_all();
}

// At once, so that a few buffers serve the whole run.
void Tracer::read_buffer(const std::uint8_t* bytes, std::size_t valid) {
  const ThreadStateGuard guard;
  std::unique_lock lock(buffers_);
  const auto ours = std::ranges::find(lent_, bytes, [](RecordBuffer& each) { return each.bytes().data(); });
  if (ours == lent_.end()) return;  // another tool's
  RecordBuffer returned = std::move(*ours);
  lent_.erase(ours);
  const bool is_kept = returned.bytes().size() == buffer_bytes && spare_.size() < most_spare_buffers;
  lock.unlock();
  Records records = returned.read_rest(api_, valid, {cupti_origin_, now()});
  shared_.pass_on(returned.bytes().first(valid));
  if (is_kept) returned.clear();
  lock.lock();
  records_.push_back(std::move(records));
  if (is_kept) spare_.push_back(std::move(returned));
  has_news_ = true;
  if (unreturned_ > 0) --unreturned_;
}

}  // namespace flopstat
