#pragma once

#include <atomic>

namespace flopstat {

// Keeps other threads' copies, memsets and frees apart from a replay, which would undo them. It also shows
// whether any is under way.
class CopyGate {
 public:
  // Waits while the gate is closed.
  void enter() {
    for (++inside_; closed_; ++inside_) {
      --inside_;
      closed_.wait(true);
    }
  }
  void leave() { --inside_; }
  [[nodiscard]] bool is_empty() const { return inside_ == 0; }

  // Fails, and leaves it open, while a call is inside.
  bool close() {
    closed_ = true;
    if (!is_empty()) open();
    return closed_;
  }
  void open() {
    closed_ = false;
    closed_.notify_all();
  }

 private:
  std::atomic<int> inside_ = 0;
  std::atomic<bool> closed_ = false;
};

}  // namespace flopstat
