#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <unordered_map>

#include "sass/code_traits.hpp"

namespace flopstat {

// What the kernels in every loaded module may do, by name. Any thread may use it.
class CodeCatalog {
 public:
  struct Entry {
    CodeTraits traits = CodeTraits::unknown();  // of all the kernels that share the name
    std::uint32_t loads = 0;
  };

  // A module that cannot be read is skipped, which leaves its kernels unknown.
  void add_module(std::span<const std::byte> cubin);
  [[nodiscard]] Entry find(std::string_view symbol) const;
  [[nodiscard]] bool has_managed_variables() const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::size_t, Entry> entries_;  // by hash, since libraries load megabytes of names
  bool has_managed_variables_ = false;
};

}  // namespace flopstat
