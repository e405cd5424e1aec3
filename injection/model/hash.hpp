// Hashes for the launch path. They are the same in every run.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <span>
#include <type_traits>

namespace flopstat {

inline std::uint64_t hash_bytes(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

template <class Value>
  requires std::has_unique_object_representations_v<Value>
std::uint64_t hash_value(const Value& value) {
  return hash_bytes(std::as_bytes(std::span(&value, 1)));
}

}  // namespace flopstat
