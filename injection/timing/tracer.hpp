#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "timing/record_buffer.hpp"
#include "timing/shared_trace.hpp"

namespace flopstat {

// Which kernels' records to fetch. With `all`, those that have not ended never get their times.
enum class Flush : std::uint8_t { ended, all };
// What goes untraced.
enum class Rest : std::uint8_t { none, kernels, kernels_and_copies };

// CUPTI's activity tracing of kernels and copies. There is one in a process, never destroyed. Any thread may
// use it.
class Tracer {
 public:
  // `await_quiet` waits a bounded time until no thread is inside a launch, and says whether none is. It is
  // used with a CUPTI whose tracing is racy, and the caller of a flush must then keep new launches out.
  // Throws CudaError.
  Tracer(const Api& api, std::function<bool()> await_quiet);
  // Takes CUPTI's buffer callbacks from any other tool, so subscribe first. Throws CudaError.
  void start();

  // Seconds since the tracer started, on the clock of the records.
  [[nodiscard]] double now() const;
  [[nodiscard]] std::int64_t nanoseconds() const;

  // Instruction counters read 0 while any GPU's kernels are traced, so tracing is off until each pause has
  // had its resume. Both throw CudaError.
  void pause();
  void resume();
  // Holds until the next call. Records are still fetched meanwhile. Throws CudaError.
  void rest(Rest rest);
  // Call before a graph is instantiated. Unless its memset nodes are traced too, CUPTI leaks device memory.
  void trace_memsets();
  // False if CUPTI has refused.
  [[nodiscard]] bool traces_copies() const { return !were_copies_refused_; }
  // Keeps tracing on for another profiler, but for pauses. Throws CudaError.
  void share(bool is_shared);
  [[nodiscard]] SharedTrace& shared() { return shared_; }
  // Fetches and reads records.
  void flush(Flush which = Flush::ended);
  // The same from a thread that does not hold launches back. CUPTI's flush does not return for as long as
  // they follow each other closely, so it is spared while CUPTI delivers full buffers unasked.
  void flush_in_background();
  // Call before a launch. Waits a bounded time for a background flush that is overdue, and returns that time.
  std::chrono::nanoseconds give_way() {
    const std::int64_t due = flush_due_.load(std::memory_order_relaxed);
    return due != 0 ? wait_for_flush(due) : std::chrono::nanoseconds();
  }
  [[nodiscard]] bool is_flush_overdue() const;
  // True if CUPTI has taken several more buffers than it has delivered, since the last flush.
  [[nodiscard]] bool is_overdue() const { return unreturned_ >= most_unreturned; }
  // What has been flushed since the last call.
  std::vector<Records> take_records();
  // True if that is several buffers' worth.
  [[nodiscard]] bool is_backed_up();
  [[nodiscard]] std::size_t lent_bytes();

 private:
  static constexpr int most_unreturned = 8;

  static void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) noexcept;
  static void take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                          std::size_t valid) noexcept;
  void read_buffer(const std::uint8_t* bytes, std::size_t valid);
  // All six under `control_`.
  void apply(Rest rest);
  void set_enabled(bool enabled);
  void close_buffers(std::uint32_t flags);
  void read_lent_buffers();
  void switch_copies(bool enabled);
  void switch_memsets(bool enabled) const;
  std::chrono::nanoseconds wait_for_flush(std::int64_t due);
  void wait_for_readers() const;

  const Api& api_;
  std::function<bool()> await_quiet_;
  SharedTrace shared_{api_};
  RecordSizes record_sizes_;
  std::uint64_t cupti_origin_ = 0;
  std::int64_t steady_origin_ = 0;
  std::atomic<std::int64_t> flush_due_ = 0;  // in steady nanoseconds; 0 with none under way
  std::atomic<bool> were_copies_refused_ = false;
  std::atomic<int> readers_ = 0;  // of buffers that CUPTI has delivered
  std::atomic<int> unreturned_ = 0;
  std::atomic<bool> has_news_ = false;      // since the last flush
  std::atomic<bool> just_flushed_ = false;  // no buffer has been lent since
  std::timed_mutex control_;                // keeps a flush apart from a switch, and guards the next six
  int pauses_ = 0;
  Rest rest_ = Rest::none;
  bool is_shared_ = false;
  bool with_memsets_ = false;
  bool enabled_ = false;
  bool copies_enabled_ = false;
  // CUPTI calls back with locks of its own held, so no CUPTI call is made under this one.
  std::mutex buffers_;
  std::vector<RecordBuffer> lent_;
  std::vector<RecordBuffer> spare_;
  std::vector<Records> records_;
};

}  // namespace flopstat
