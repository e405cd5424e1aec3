// Which source lines a kernel's arithmetic is on. It says nothing of how often that runs.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "common/counters.hpp"

namespace flopstat {

struct SourceFile {
  std::string path;
  // As the compiler found it, or 0. These two are not stored.
  std::uint64_t modified = 0;  // Unix time
  std::uint64_t bytes = 0;
  std::uint64_t digest = 0;  // of its text while the program ran, or 0 if it was missing or had changed

  auto operator<=>(const SourceFile&) const = default;
};

// What a thread adds to a counter on one line.
struct SourceTerm {
  std::uint32_t file = 0;
  std::uint32_t line = 0;  // 0 for code that has none, and then it has no file either
  Counter counter = Counter::fadd;
  std::uint32_t amount = 0;

  auto operator<=>(const SourceTerm&) const = default;
};

struct SourceMap {
  // Arithmetic that always runs together. Only the ratios of its amounts matter.
  using Block = std::vector<SourceTerm>;
  static constexpr std::size_t largest = 4096;  // see `size`

  std::vector<SourceFile> files;
  std::vector<Block> blocks;  // none if it would be too large

  // In terms, with each path as so many of those as would take its room.
  [[nodiscard]] std::size_t size() const {
    std::size_t terms = 0;
    for (const SourceFile& file : files) terms += 1 + (file.path.size() / sizeof(SourceTerm));
    for (const Block& block : blocks) terms += block.size();
    return terms;
  }
  // A stored path can be longer than it was, where it had bytes that are not UTF-8.
  [[nodiscard]] bool is_valid() const {
    const auto has_its_file = [&](const SourceTerm& term) {
      return term.line == 0 || term.file < files.size();
    };
    return size() <= 3 * largest && std::ranges::all_of(blocks, [&](const Block& block) {
             return !block.empty() && std::ranges::all_of(block, has_its_file);
           });
  }
  auto operator<=>(const SourceMap&) const = default;
};

}  // namespace flopstat
