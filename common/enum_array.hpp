#pragma once

#include <array>
#include <cstddef>

namespace flopstat {

// These work on enums that number their values from 0 and end with `count_`.
template <class Enum>
inline constexpr std::size_t enum_size = static_cast<std::size_t>(Enum::count_);

template <class Enum>
inline constexpr auto all_of = [] {
  std::array<Enum, enum_size<Enum>> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enum>(i);
  return values;
}();

template <class Enum, class T>
struct EnumArray {
  std::array<T, enum_size<Enum>> values{};

  constexpr T& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
  constexpr const T& operator[](Enum key) const { return values[static_cast<std::size_t>(key)]; }
  bool operator==(const EnumArray&) const = default;
};

}  // namespace flopstat
