#pragma once

#include <link.h>

#include <cstdint>
#include <string>
#include <vector>

namespace flopstat {

// This thread's return addresses, and where on its stack each lies.
class NativeStack {
 public:
  // Of the frames above `base`, which is the address of a variable in one. It takes some tens of
  // microseconds, and needs a LibraryWalk.
  explicit NativeStack(const void* base);

  // For a call with the same base. It takes some nanoseconds.
  [[nodiscard]] bool is_current() const;
  // Innermost first.
  [[nodiscard]] const std::vector<std::uintptr_t>& addresses() const { return addresses_; }

 private:
  std::vector<std::uintptr_t> addresses_;
  std::vector<const std::uintptr_t*> slots_;  // null where none was found
};

// Where a library's code is loaded.
struct LoadedCode {
  std::string file;
  std::uintptr_t base = 0;  // what its offsets are counted from
  std::uintptr_t end = 0;

  explicit LoadedCode(const dl_phdr_info& library);
  // The offsets of this thread's innermost calls from it, innermost first. It needs a LibraryWalk.
  [[nodiscard]] std::vector<std::uintptr_t> calls_under_way(std::size_t most) const;
};

struct CodeAddress {
  std::string file;  // empty for the program itself
  std::uintptr_t offset = 0;
  auto operator<=>(const CodeAddress&) const = default;
};

// Of the calls that return to those addresses, less any in no file.
std::vector<CodeAddress> locate(const std::vector<std::uintptr_t>& return_addresses);

}  // namespace flopstat
