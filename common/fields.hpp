// A stored record is described once, by an overload of `fields`:
//
//   void fields(auto& io, Of<Window> auto& window) { io.field("start", window.start); }
//
// It is called with a FieldWriter and a const record, or with a FieldReader and a new one. A member may be a
// number of 0 or more, a bool, text, an enum that has `name`, another record, or a std::optional,
// std::vector, EnumArray or map from text of those. field_writer.hpp says what each method of `io` stores.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <ranges>
#include <type_traits>

#include "common/enum_array.hpp"

namespace flopstat {

template <class T, class Record>
concept Of = std::same_as<std::remove_const_t<T>, Record>;

// The usual description. A lambda takes its place where a record needs more than itself.
struct OwnFields {
  void operator()(auto& io, auto& record) const { fields(io, record); }
};

enum class Nulls : std::uint8_t { refused, are_nan };

template <class T>
concept IsOptional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept IsMap = requires(std::ranges::range_value_t<T> entry) { entry.second; };

template <class T>
struct EnumOf {};
template <class Enum, class T>
struct EnumOf<EnumArray<Enum, T>> {
  using Type = Enum;
};
template <class T>
concept IsEnumArray = requires { typename EnumOf<T>::Type; };

}  // namespace flopstat
