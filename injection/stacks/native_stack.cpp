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

constexpr std::size_t deepest = 96;

// `visit` gets each return address with the top of the frame that returns there, and is true to go on.
template <class Visit>
void unwind(Visit visit) {
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* each) {
        const std::uintptr_t address = _Unwind_GetIP(frame);
        const bool goes_on = address != 0 && (*static_cast<Visit*>(each))(address, _Unwind_GetCFA(frame));
        return goes_on ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &visit);
}

}  // namespace

NativeStack::NativeStack(const void* base) {
  addresses_.reserve(deepest);
  slots_.reserve(deepest);
  auto below = reinterpret_cast<std::uintptr_t>(base);
  unwind([&](std::uintptr_t address, std::uintptr_t top) {
    if (top <= below) return true;
    addresses_.push_back(address);
    slots_.push_back(slot_of(address, std::exchange(below, top), top));
    return addresses_.size() < deepest;
  });
}

// From the innermost on, so that each match shows that the next frame is there.
[[gnu::no_sanitize("address", "thread")]] bool NativeStack::is_current() const {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index] != nullptr && *slots_[index] != addresses_[index]) return false;
  }
  return true;
}

LoadedCode::LoadedCode(const dl_phdr_info& library) : file(library.dlpi_name), base(library.dlpi_addr) {
  for (const auto& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (segment.p_type == PT_LOAD) end = std::max(end, base + segment.p_vaddr + segment.p_memsz);
  }
}

std::vector<std::uintptr_t> LoadedCode::calls_under_way(std::size_t most) const {
  std::vector<std::uintptr_t> offsets;
  offsets.reserve(most);
  unwind([&, depth = std::size_t{0}](std::uintptr_t address, std::uintptr_t /*top*/) mutable {
    if (address > base && address <= end) offsets.push_back(address - 1 - base);
    return offsets.size() < most && ++depth < deepest;
  });
  return offsets;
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
