// Hashes for the launch path. They are the same in every run.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

namespace flopstat {

inline std::uint64_t hash_bytes(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

inline std::uint64_t hash_text(std::string_view text) { return hash_bytes(std::as_bytes(std::span(text))); }

template <class Value>
  requires std::has_unique_object_representations_v<Value>
std::uint64_t hash_value(const Value& value) {
  return hash_bytes(std::as_bytes(std::span(&value, 1)));
}

// Adds a word to a hash, in a few cycles.
inline std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  const std::uint64_t product = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return product ^ (product >> 29U);
}

// No two addresses give the same.
inline std::uint64_t hash_address(const void* address) {
  return mix(0, reinterpret_cast<std::uintptr_t>(address));
}

}  // namespace flopstat
