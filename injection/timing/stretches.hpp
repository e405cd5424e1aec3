#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "model/random.hpp"
#include "timing/tracer.hpp"

namespace flopstat {

// Tracing adds a microsecond or more to each launch on the host. Where launches are dense and the GPU waits
// for them, it is on only for stretches, and for launches that nothing else could give a time. Launches are
// numbered by Program::calls_entered.
class Stretches {
 public:
  // What has been launched and has run, in the whole process so far.
  struct Progress {
    double now = 0;
    double busy_seconds = 0;
    double kernel_seconds = 0;  // more than that, if kernels overlap
    std::uint64_t launches = 0;
  };

  // `await_quiet` is as for Tracer.
  Stretches(Tracer& tracer, std::function<bool()> await_quiet)
      : tracer_(tracer), await_quiet_(std::move(await_quiet)) {}

  // These two are for the fast path. The rest need the session's lock, with its gate closed.
  [[nodiscard]] bool is_off() const { return is_off_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_switch_due(std::uint64_t launch) const {
    return launch >= next_switch_.load(std::memory_order_relaxed);
  }

  // Call before a launch. False if it will have no record. `is_alone` says that no other is under way.
  bool traces(std::uint64_t launch, bool is_needed, bool is_alone);
  // Call now and then.
  void review(const Progress& progress);
  void trace_for_now();
  // Traces every launch again, as at the start of a run.
  void begin_again(const Progress& progress);
  [[nodiscard]] bool is_host_bound() const { return is_host_bound_; }

 private:
  static constexpr std::uint64_t never = UINT64_MAX;

  Tracer& tracer_;
  std::function<bool()> await_quiet_;
  Progress reviewed_;
  std::uint64_t first_launch_ = 0;
  bool is_host_bound_ = false;
  std::atomic<bool> is_off_ = false;
  std::atomic<std::uint64_t> next_switch_ = never;
  std::uint64_t traced_until_ = 0;
  std::uint64_t next_stretch_ = 0;
  Random random_;
};

}  // namespace flopstat
