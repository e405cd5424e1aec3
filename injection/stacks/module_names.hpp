#pragma once

#include <sys/types.h>

#include <atomic>
#include <map>
#include <mutex>
#include <unordered_map>

#include "stacks/python_stack.hpp"

namespace flopstat::python {

struct ModuleName {
  std::string model;  // the class of the outermost module
  std::string path;   // as named_modules gives it, with * for the number of a block that repeats
  auto operator<=>(const ModuleName&) const = default;
};

// What PyTorch's modules are called. A name is a key in its parent's dict, which only a holder of the GIL may
// read. So the main thread is asked to, between two of its instructions, and it runs no Python code for that.
class ModuleNames {
 public:
  using Id = std::uint32_t;  // 0 for none

  // It stays true while the revision is the same, and `is_still` says so.
  struct Known {
    Id id = 0;
    const Object* weak_reference = nullptr;  // to a module that has been named
    const Object* type = nullptr;            // of one whose name is a stand-in

    [[nodiscard]] bool is_still(const Object* module) const;
  };

  ModuleNames(const Api& api, const StackReader& reader);

  [[nodiscard]] std::uint32_t revision() const { return revision_.load(std::memory_order_relaxed); }
  // The name of the innermost that has one. If none has, a stand-in that gets its text later.
  Known find(const ModuleCalls& calls);
  // Call it when a stand-in is used.
  void ask();
  [[nodiscard]] ModuleName name(Id id) const;

 private:
  struct Found {
    Object* module;
    ModuleName name;
  };

  using Children = std::vector<std::pair<std::string, Object*>>;

  struct StandIn {
    Known known;
    ModuleCalls calls;
  };

  static int answer(void* self);
  [[nodiscard]] std::vector<Found> tops_to_name() const;
  [[nodiscard]] Children children_of(Object* module) const;
  [[nodiscard]] bool are_repeated_blocks(const Children& children) const;
  [[nodiscard]] std::vector<Found> tree_of(const Found& top) const;
  void remember(const Found& found);
  void replace_stand_ins(const Object* top);
  // These two need the lock.
  [[nodiscard]] const Known* named(const Object* module) const;
  Id id_of(const ModuleName& name);

  const Api& api_;
  const StackReader& reader_;
  pid_t pid_;
  std::atomic<bool> is_asked_ = false;
  std::atomic<int> times_asked_ = 0;
  std::atomic<std::uint32_t> revision_ = 0;

  mutable std::mutex mutex_;  // never held during a call to Python, which may run a destructor that launches
  std::unordered_map<const Object*, Known> known_;
  std::unordered_map<const Object*, StandIn> stand_ins_;
  std::vector<ModuleName> names_{1};
  std::map<ModuleName, Id> ids_;
  std::map<std::string, int> tries_by_class_;  // that found no parent, or are under way
  std::size_t weak_references_ = 0;            // they are never freed, so that any thread may read them
};

}  // namespace flopstat::python
