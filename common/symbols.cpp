#include "flopstat/symbols.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace flopstat {

void erase_all(std::string& text, std::string_view unwanted) {
  for (std::size_t at = 0; (at = text.find(unwanted, at)) != std::string::npos;)
    text.erase(at, unwanted.size());
}

std::string demangle(const std::string& symbol) {
  // Otherwise a C kernel named "f" would read as the type float.
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  std::string name = text ? text.get() : symbol;
  if (name.starts_with("void ")) name.erase(0, name.find(' ') + 1);
  erase_all(name, "(anonymous namespace)::");
  return name;
}

std::string without_parameters(const std::string& name) {
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t at = name.size() - 1; at > 0; --at) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

bool is_communication(std::string_view symbol) {
  // NVSHMEM's collectives have no prefix, as in barrier_on_stream_kernel_threadgroup.
  constexpr std::array marks = {"nccl", "nvshmem", "_on_stream_kernel"};
  return std::ranges::any_of(marks,
                             [&](const char* mark) { return symbol.find(mark) != std::string_view::npos; });
}

}  // namespace flopstat
