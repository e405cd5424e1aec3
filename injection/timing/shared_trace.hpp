#pragma once

#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "cuda/api.hpp"

namespace flopstat {

// CUPTI has one set of buffers and one clock. A profiler in the program gets copies of the records that it
// has asked for, in its own buffers and on its own clock. Any thread may use it.
class SharedTrace {
 public:
  explicit SharedTrace(const Api& api) : api_(api) {}

  // The Tracer switches these on and off, and the other profiler the rest.
  static bool is_tracers(CUpti_ActivityKind kind);

  // With nulls, it is given nothing more.
  void set_callbacks(CUpti_BuffersCallbackRequestFunc request, CUpti_BuffersCallbackCompleteFunc complete);
  void set_clock(CUpti_TimestampCallbackFunc clock);
  // True if it now wants any kind.
  bool switch_kind(CUpti_ActivityKind kind, bool is_wanted);
  // Of flopstat's own copies.
  void ignore_stream(std::uint32_t stream);

  // For each buffer that CUPTI delivers.
  void pass_on(std::span<std::uint8_t> records);
  // After a flush that it asked for. A forced one is its last, unless it still wants some kind.
  void hand_over(bool is_forced);

 private:
  // What a clock read at one time of the steady clock.
  struct Reading {
    std::int64_t steady = 0;
    std::uint64_t value = 0;
  };
  // In CUPTI's time.
  struct Interval {
    std::uint64_t start;
    std::uint64_t end = UINT64_MAX;
  };

  template <class Clock>
  static Reading read(const Clock& clock);
  [[nodiscard]] bool wants(CUpti_Activity& record) const;
  void adapt(CUpti_Activity& record, Reading present);
  void take_buffer();
  void give_buffer_back();

  const Api& api_;
  std::mutex mutex_;
  CUpti_BuffersCallbackRequestFunc request_ = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete_ = nullptr;
  CUpti_TimestampCallbackFunc clock_ = nullptr;
  std::set<CUpti_ActivityKind> wanted_now_;
  // These four are since its last forced flush.
  std::set<CUpti_ActivityKind> wanted_;
  std::vector<Interval> intervals_;
  Reading cupti_origin_;
  Reading its_origin_;
  std::span<std::uint8_t> buffer_;  // it flushes only while one is out
  std::size_t used_ = 0;
  std::set<std::uint32_t> own_streams_;
  std::set<std::string, std::less<>> names_;  // records point into these
};

}  // namespace flopstat
