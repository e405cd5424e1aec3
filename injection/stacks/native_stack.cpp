#include "stacks/native_stack.hpp"

#include <unwind.h>

#include <algorithm>
#include <span>
#include <utility>

#include "host/libraries.hpp"

namespace flopstat {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr): the unwinder gives addresses as integers
// A call pushes the return address on x86. On Arm, the callee saves it somewhere in its frame.
[[gnu::no_sanitize("address", "thread")]] const std::uintptr_t* slot_of(std::uintptr_t address,
                                                                        std::uintptr_t frame_start,
                                                                        std::uintptr_t frame_end) {
  constexpr std::uintptr_t largest_frame = 1U << 20U;
  if (frame_end - frame_start > largest_frame) return nullptr;  // it may be on another stack
  for (std::uintptr_t slot = frame_end - sizeof slot; slot >= frame_start; slot -= sizeof slot) {
    if (*reinterpret_cast<const std::uintptr_t*>(slot) == address)
      return reinterpret_cast<const std::uintptr_t*>(slot);
  }
  return nullptr;
}
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace

NativeStack::NativeStack(const void* base) {
  constexpr std::size_t deepest = 96;
  addresses_.reserve(deepest);
  slots_.reserve(deepest);
  struct Walk {
    NativeStack& stack;
    std::uintptr_t below;
  } walk{*this, reinterpret_cast<std::uintptr_t>(base)};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* argument) {
        auto& [stack, below] = *static_cast<Walk*>(argument);
        const std::uintptr_t address = _Unwind_GetIP(frame);
        const std::uintptr_t top = _Unwind_GetCFA(frame);
        if (address == 0 || stack.addresses_.size() == deepest) return _URC_END_OF_STACK;
        if (top <= below) return _URC_NO_REASON;
        stack.addresses_.push_back(address);
        stack.slots_.push_back(slot_of(address, std::exchange(below, top), top));
        return _URC_NO_REASON;
      },
      &walk);
}

// From the innermost on, so that each match shows that the next frame is there.
[[gnu::no_sanitize("address", "thread")]] bool NativeStack::is_current() const {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index] != nullptr && *slots_[index] != addresses_[index]) return false;
  }
  return true;
}

std::vector<CodeAddress> locate(const std::vector<std::uintptr_t>& return_addresses) {
  std::vector<CodeAddress> calls(return_addresses.size());
  for_each_library([&](const dl_phdr_info& library) {
    for (const auto& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      for (std::size_t index = 0; index < calls.size(); ++index) {
        const std::uintptr_t offset = return_addresses[index] - 1 - library.dlpi_addr;
        if (offset - segment.p_vaddr < segment.p_memsz) calls[index] = {library.dlpi_name, offset};
      }
    }
    return true;
  });
  std::erase(calls, CodeAddress{});
  return calls;
}

}  // namespace flopstat
