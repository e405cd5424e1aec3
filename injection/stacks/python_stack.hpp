// Reads a thread's Python frames in place. A thread may read its own without the GIL, since no other changes
// them. Waiting for the GIL inside a launch could deadlock.
#pragma once

#include <array>
#include <atomic>
#include <span>
#include <vector>

#include "common/profile.hpp"
#include "stacks/python_api.hpp"

namespace flopstat::python {

// The torch.nn.Module objects whose calls are under way, innermost first.
class ModuleCalls {
 public:
  // With no room it replaces the last, so that the outermost is always there.
  void add(Object* module) {
    size_ = std::min(size_ + 1, modules_.size());
    modules_.at(size_ - 1) = module;
  }
  [[nodiscard]] std::span<Object* const> all() const { return std::span(modules_).first(size_); }

 private:
  std::array<Object*, 8> modules_{};
  std::size_t size_ = 0;
};

// What tells one stack from another, and is quick to get.
struct StackHash {
  std::uint64_t all = 0;  // 0 without frames
  std::uint64_t innermost = 0;
  ModuleCalls modules;
};

class StackReader {
 public:
  // Keeps the interpreter from ending while this thread reads its frames.
  class OwnFrames {
   public:
    explicit OwnFrames(const StackReader& reader);
    ~OwnFrames();
    OwnFrames(const OwnFrames&) = delete;
    OwnFrames& operator=(const OwnFrames&) = delete;

    // Null if they may not be read.
    [[nodiscard]] const ThreadState* thread() const { return thread_; }

   private:
    const ThreadState* thread_ = nullptr;
    bool is_counted_ = false;
  };

  explicit StackReader(const Api& api) : api_(api) {}

  [[nodiscard]] StackHash hash(const ThreadState* thread) const;
  // Innermost first. A hash finds the modules only once this has seen a module's call.
  std::vector<FrameRecord> frames(const ThreadState* thread);

 private:
  template <class Visit>
  void walk(const ThreadState* thread, const Visit& visit) const;
  [[nodiscard]] std::uint64_t hash_of(const void* frame, const Object* code) const;
  [[nodiscard]] int line_of(const void* frame, const Object* code) const;

  const Api& api_;
  std::atomic<const Object*> module_call_ = nullptr;  // the name of the method, which is interned
};

}  // namespace flopstat::python
