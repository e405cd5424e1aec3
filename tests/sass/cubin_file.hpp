// Stands in for the driver, which gives the patcher a module's image and the addresses of its variables.
#pragma once

#include <cstdint>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "sass/elf_file.hpp"

namespace flopstat::sass {

inline std::vector<std::byte> read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const Bytes bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

inline constexpr std::uint64_t variable_address = 0x7f12'3456'7800;

// The driver does not name the compiler's own variables.
inline std::optional<std::uint64_t> made_up_address(const std::string& variable) {
  const bool is_compilers = variable.starts_with("__") && !variable.starts_with("__nv_static");
  if (variable.starts_with('$') || is_compilers) return std::nullopt;
  return variable_address;
}

}  // namespace flopstat::sass
