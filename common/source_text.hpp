#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace flopstat {

struct SourceText {
  std::string text;
  std::uint64_t modified = 0;  // Unix time
  std::uint64_t digest = 0;
};

// Nothing unless it is a plain file of at most 4 MiB that can be read. The path may name anything.
std::optional<SourceText> read_source(const std::string& path);

}  // namespace flopstat
