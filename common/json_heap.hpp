#pragma once

#include <cstdlib>
#include <new>

namespace flopstat {

// RapidJSON's own allocator gives null when memory runs out, and it then writes there. That would kill a
// guest.
struct JsonHeap {
  // NOLINTBEGIN(readability-identifier-naming)
  static constexpr bool kNeedFree = true;
  static void* Malloc(std::size_t size) { return Realloc(nullptr, 0, size); }
  static void* Realloc(void* block, std::size_t /*old_size*/, std::size_t size) {
    void* const grown = std::realloc(block, size > 0 ? size : 1);
    if (grown == nullptr) throw std::bad_alloc();
    return grown;
  }
  static void Free(void* block) { std::free(block); }
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace flopstat
