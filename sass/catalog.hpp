#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "sass/code_traits.hpp"
#include "sass/elf_file.hpp"

namespace flopstat {

// What the kernels in every loaded module may do, by name. Any thread may use it.
class CodeCatalog {
 public:
  struct Entry {
    CodeTraits traits = CodeTraits::unknown();  // of all the kernels that share the name
    std::uint32_t loads = 0;
  };

  // Throws std::out_of_range for a damaged module, and adds nothing of it.
  void add_module(const sass::ElfFile& file);
  [[nodiscard]] Entry find(std::string_view symbol) const;
  [[nodiscard]] bool has_managed_variables() const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::size_t, Entry> entries_;  // by hash, since libraries load megabytes of names
  bool has_managed_variables_ = false;
};

}  // namespace flopstat
