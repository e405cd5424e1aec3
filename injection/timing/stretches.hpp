#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "model/random.hpp"
#include "state/copy_gate.hpp"
#include "timing/tracer.hpp"

namespace flopstat {

// Tracing adds a microsecond or more to each launch on the host, and half of one on the GPU. Where launches
// are dense, it is on only for stretches, and for launches that nothing else could give a time. Launches are
// numbered by Program::calls_entered.
class Stretches {
 public:
  // What has been launched and has run, in the whole process so far.
  struct Progress {
    double now = 0;
    double busy_seconds = 0;
    double kernel_seconds = 0;  // more than that, if kernels overlap
    double copy_seconds = 0;
    std::uint64_t launches = 0;
    std::uint64_t nodes = 0;  // of graphs that are large enough to go untraced
    bool is_plain = false;    // its kernels wait for no graph and no other rank
  };

  // `await_quiet` is as for Tracer.
  Stretches(Tracer& tracer, std::function<bool()> await_quiet)
      : tracer_(tracer), await_quiet_(std::move(await_quiet)) {}

  // Only these three need no lock. The rest need the session's, with its gate closed.
  [[nodiscard]] bool skips_copies() const { return skips_copies_; }
  [[nodiscard]] bool is_off() const { return is_off_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_switch_due(std::uint64_t launch) const {
    return launch >= next_switch_.load(std::memory_order_relaxed);
  }

  // Call before a launch. False if it will have no record. `is_alone` says that no other is under way.
  bool traces(std::uint64_t launch, bool is_needed, bool is_alone);
  // For a graph's launch, while no other is under way.
  void skip_one(const CopyGate& copies);
  // Call before a copy that has entered that gate, if `skips_copies`.
  void trace_copy() { has_held_a_copy_ |= switch_on(); }
  // Call before a capture, or a long wait under the lock, so that no copy has to switch tracing on meanwhile.
  void stop_skipping_copies() {
    if (skips_copies_) trace_for_now();
  }
  // Call now and then.
  void review(const Progress& progress);
  void trace_for_now() { has_held_a_thread_ |= switch_on(); }
  // Traces every launch again, as at the start of a run.
  void begin_again(const Progress& progress);
  [[nodiscard]] bool is_host_bound() const { return pace_ == Pace::host_bound; }
  [[nodiscard]] bool skips_launches() const { return pace_ != Pace::sparse; }
  // To switch tracing on, one thread has had to wait long for another's launch.
  [[nodiscard]] bool has_held_a_thread() const { return has_held_a_thread_; }

 private:
  enum class Pace : std::uint8_t { sparse, host_bound, gpu_bound };

  static constexpr std::uint64_t never = UINT64_MAX;

  [[nodiscard]] Pace pace_until(const Progress& progress) const;
  void switch_off();
  // True if it had to wait long for a launch.
  bool switch_on();

  Tracer& tracer_;
  std::function<bool()> await_quiet_;
  Progress reviewed_;
  Progress latest_;
  std::uint64_t first_launch_ = 0;
  Pace pace_ = Pace::sparse;
  bool has_held_a_thread_ = false;
  bool has_held_a_copy_ = false;
  std::atomic<bool> is_off_ = false;
  std::atomic<bool> skips_copies_ = false;
  std::atomic<std::uint64_t> next_switch_ = never;
  std::uint64_t traced_until_ = 0;
  std::uint64_t next_stretch_ = 0;
  Random random_;
};

}  // namespace flopstat
