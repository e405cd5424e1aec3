#pragma once

#include <cstdint>
#include <functional>

#include "timing/tracer.hpp"

namespace flopstat {

// Tracing adds about 3 us to each launch on the host. Where launches are dense and the GPU waits for them, it
// is on only for stretches, and for launches that nothing else could give a time. Used under the session's
// lock.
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

  // Call before each launch. False if it will have no record. `is_alone` says that no other is under way.
  bool traces(bool is_needed, bool is_alone) {
    return (!is_host_bound_ && !is_off_) || choose(is_needed, is_alone);
  }
  // Call now and then.
  void review(const Progress& progress);
  void trace_for_now();

 private:
  bool choose(bool is_needed, bool is_alone);

  Tracer& tracer_;
  std::function<bool()> await_quiet_;
  Progress reviewed_;
  bool is_host_bound_ = false;
  bool is_off_ = false;
  std::uint32_t left_ = 0;  // launches, until tracing is switched
  std::uint32_t until_stretch_ = 0;
  std::uint64_t random_ = 1;
};

}  // namespace flopstat
