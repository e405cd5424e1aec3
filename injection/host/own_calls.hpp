#pragma once

#include <utility>

namespace flopstat {

// In this scope, the thread's CUDA calls are ours and not the program's.
class OwnCalls {
 public:
  OwnCalls() : was_under_way_(std::exchange(under_way, true)) {}
  ~OwnCalls() { under_way = was_under_way_; }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;

  static bool are_under_way() { return under_way; }

 private:
  static inline constinit thread_local bool under_way = false;
  bool was_under_way_;
};

}  // namespace flopstat
