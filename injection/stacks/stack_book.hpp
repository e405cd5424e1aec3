#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "model/stack_tallies.hpp"
#include "stacks/function_names.hpp"
#include "stacks/module_names.hpp"

namespace flopstat {

// The places that launches were made from, and the operators that made them. Its size is capped. Any thread
// may add to it.
class StackBook {
 public:
  // Frames are innermost first. Each gives no_place, or 0, if there is no room.
  PlaceId add(std::vector<FrameRecord> python_frames, python::ModuleNames::Id module);
  PlaceId add(const NativeStack& stack);
  // For the operator that this thread is in. `torch` holds PyTorch's, and is the same in every call.
  OperatorId add_operator(const LoadedCode& torch);

  // Turns the keys in a profile's shares into its frames and stacks. It reads files, so hold no lock.
  void name_stacks(Profile& profile, const python::ModuleNames* modules);

 private:
  struct Place {
    std::vector<std::size_t> frames;  // outermost first
    bool is_native = false;           // they are in `calls_`, and not in `python_frames_`
    python::ModuleNames::Id module = 0;
    bool is_compiled = false;
    bool is_in_optimizer = false;
    auto operator<=>(const Place&) const = default;
  };

  // Numbers values as they come. References to them stay valid.
  template <class Value>
  class Numbered {
   public:
    std::size_t add(Value value) {
      const auto [entry, is_new] = numbers_.try_emplace(std::move(value), values_.size());
      if (is_new) values_.push_back(&entry->first);
      return entry->second;
    }
    [[nodiscard]] const std::vector<const Value*>& all() const { return values_; }

   private:
    std::map<Value, std::size_t> numbers_;
    std::vector<const Value*> values_;
  };

  class Namer;

  [[nodiscard]] bool is_full() const;

  std::mutex mutex_;
  Numbered<FrameRecord> python_frames_;
  Numbered<CodeAddress> calls_;
  Numbered<Place> places_;                           // each at its id less 1
  Numbered<std::vector<std::uintptr_t>> operators_;  // likewise; offsets in `torch_file_`, innermost first
  std::string torch_file_;

  std::mutex naming_;
  FunctionNames functions_;
};

}  // namespace flopstat
