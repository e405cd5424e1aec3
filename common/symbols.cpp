#include "common/symbols.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <stdexcept>

// libstdc++'s demangler, in the form that allocates nothing and hands over its text in pieces. 0 is success.
// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* symbol,
                                             void (*take)(const char*, std::size_t, void*), void* state);

namespace flopstat {
namespace {

constexpr std::string_view static_prefix = "__nv_static_";

// In relocatable code, a kernel that is local to its file is "__nv_static_N_", N bytes, "_" and its symbol.
std::string_view without_static_prefix(std::string_view symbol) {
  if (!symbol.starts_with(static_prefix)) return symbol;
  std::uint16_t length = 0;
  const char* const digits_end =
      std::from_chars(symbol.begin() + static_prefix.size(), symbol.end(), length).ptr;
  return symbol.substr(
      std::min(symbol.size(), static_cast<std::size_t>(digits_end - symbol.begin()) + length + 2));
}

// A symbol refers back to its own parts, so every few bytes can double its text. __cxa_demangle has no limit.
// Throws std::length_error.
std::optional<std::string> spelled_out(const std::string& symbol) {
  const auto append = [](const char* piece, std::size_t size, void* state) {
    constexpr std::size_t longest = 65536;
    if (static_cast<std::string*>(state)->append(piece, size).size() > longest)
      throw std::length_error("the name is too long");
  };
  std::string name;
  if (__gcclibcxx_demangle_callback(symbol.c_str(), append, &name) != 0) return std::nullopt;
  return name;
}

std::optional<std::string> demangled_within_limit(const std::string& symbol) {
  // The demangler searches all of a pack's pattern (Dp) before it prints any, so the limit would come too
  // late. As a qualified type (rV), the pattern is printed at once.
  std::string trial = symbol;
  for (std::size_t at = 0; (at = trial.find("Dp", at)) != std::string::npos;) trial.replace(at, 2, "rV");
  try {
    if (trial != symbol) spelled_out(trial);
    return spelled_out(symbol);
  } catch (const std::length_error&) {
    return std::nullopt;
  }
}

bool names_communication(std::string_view name) {
  // NVSHMEM's collectives have no prefix, as in barrier_on_stream_kernel_threadgroup.
  constexpr std::array marks = {"nccl", "nvshmem", "_on_stream_kernel"};
  return std::ranges::any_of(marks,
                             [&](const char* mark) { return name.find(mark) != std::string_view::npos; });
}

}  // namespace

void erase_all(std::string& text, std::string_view unwanted) {
  for (std::size_t at = 0; (at = text.find(unwanted, at)) != std::string::npos;)
    text.erase(at, unwanted.size());
}

std::string demangle(const std::string& symbol) {
  const std::string mangled(without_static_prefix(symbol));
  // Otherwise a C kernel named "f" would read as the type float.
  if (!mangled.starts_with("_Z")) return symbol;
  std::string name = demangled_within_limit(mangled).value_or(symbol);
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

bool matches_kernel(const Pattern& pattern, const std::string& symbol) {
  // Scripts may name a kernel with the static prefix by its whole symbol.
  return pattern.is_in(without_parameters(demangle(symbol))) ||
         (symbol.starts_with(static_prefix) && pattern.is_in(symbol));
}

bool is_communication(std::string_view symbol) {
  if (!names_communication(symbol)) return false;
  // nvcc puts the source file's name, which may be jacobi_nccl.cu, into the namespaces that it makes up.
  std::string name = demangle(std::string(symbol));
  for (std::size_t at = 0; (at = name.find("_INTERNAL_", at)) != std::string::npos;)
    name.erase(at, name.find("::", at) - at);
  return names_communication(name);
}

bool is_library_helper(std::string_view symbol) {
  constexpr std::array parts = {
      "splitKreduce",      "reduce_1Block", "8epilogue4impl",        "nchwToNhwc",
      "nhwcToNchw",        "AddPadding",    "tensorTransform",       "convertTensor",
      "scalePackedTensor", "OffsetsKernel", "init_device_workspace", "memset"};
  return std::ranges::any_of(parts,
                             [&](const char* part) { return symbol.find(part) != std::string_view::npos; });
}

}  // namespace flopstat
