#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cupti/api.hpp"
#include "flopstat/profile.hpp"

namespace flopstat {

// The upper half of a node's id is its graph's, and changes on instantiation.
inline std::uint32_t node_number(std::uint64_t id) { return static_cast<std::uint32_t>(id); }

struct KernelRun {
  std::uint32_t correlation;
  int device;
  bool in_graph;
  std::uint32_t node;  // see node_number
  const char* symbol;
  Geometry geometry;
  double start;                   // seconds since the tracer started
  std::optional<double> seconds;  // absent if the record's times are missing or absurd
  double delivered;
};

// CUPTI's activity tracing of kernels. There is one in a process, never destroyed. Any thread may use it.
class Tracer {
 public:
  // Starts tracing, or throws CudaError.
  explicit Tracer(const Api& api);

  // Seconds since the tracer started, on the clock of the records.
  [[nodiscard]] double now() const;

  // Instruction counters read 0 while tracing is on. Throws CudaError.
  void set_enabled(bool enabled);
  // Call before a graph is instantiated. Unless its copy and memset nodes are traced too, CUPTI leaks device
  // memory.
  void trace_copies();
  // Fetches and reads the records of finished kernels; with `unfinished`, of the others too.
  void flush(bool unfinished = false);
  // The same from a thread that does not hold launches back. CUPTI's flush does not return for as long as
  // they follow each other closely, so it is spared while CUPTI delivers full buffers unasked.
  void flush_in_background();
  // Call before a launch. Waits a bounded time for a background flush that is overdue.
  void give_way() {
    if (const std::int64_t due = flush_due_.load(std::memory_order_relaxed); due != 0) wait_for_flush(due);
  }
  // What has been flushed since the last call.
  std::vector<KernelRun> take_runs();

 private:
  struct Buffer {
    std::unique_ptr<std::uint64_t[]> words;  // NOLINT(*-avoid-c-arrays): a vector would zero it
    std::size_t valid_bytes = 0;
    [[nodiscard]] std::uint8_t* bytes() const { return reinterpret_cast<std::uint8_t*>(words.get()); }
  };

  static void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) noexcept;
  static void take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                          std::size_t valid) noexcept;
  void switch_copies(bool enabled) const;
  void wait_for_flush(std::int64_t due);
  bool read_delivered();
  void read(const Buffer& buffer);

  const Api& api_;
  std::uint64_t cupti_origin_ = 0;
  std::int64_t steady_origin_ = 0;
  std::atomic<std::int64_t> flush_due_ = 0;  // in steady nanoseconds; 0 with none under way
  std::timed_mutex control_;                 // keeps a flush apart from a switch, and guards the next three
  bool with_copies_ = false;
  bool enabled_ = false;
  std::vector<KernelRun> runs_;
  // CUPTI calls back with locks of its own held, so no CUPTI call is made under this one.
  std::mutex buffers_;
  std::vector<Buffer> lent_;
  std::vector<Buffer> filled_;
};

}  // namespace flopstat
