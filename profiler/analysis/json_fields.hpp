// Typed members of a JSON object. Each throws std::runtime_error with the key and what it should have held.
#pragma once

#include <fmt/format.h>

#include <limits>
#include <optional>
#include <stdexcept>

#include "analysis/json_line.hpp"

namespace flopstat {

inline const JsonValue& member(const JsonValue& object, std::string_view key) {
  const JsonValue* value = object.find(key);
  if (value == nullptr) throw std::runtime_error(fmt::format("'{}' is missing", key));
  return *value;
}

// No count or time comes near this, and no sum or product of a few such overflows.
inline constexpr double largest_number = 1e60;

template <class T>
T value_as(const JsonValue& value, std::string_view key) {
  const auto expect = [&](bool met, std::string_view what) {
    if (!met) throw std::runtime_error(fmt::format("'{}' {}", key, what));
  };
  using enum JsonValue::Type;
  if constexpr (std::is_same_v<T, bool>) {
    expect(value.type == boolean, "must be true or false");
    return value.whole != 0;
  } else if constexpr (std::is_integral_v<T>) {
    expect(value.type == whole, "must be a whole number, 0 or more");
    expect(value.whole <= std::numeric_limits<T>::max(), "is too large");
    return static_cast<T>(value.whole);
  } else if constexpr (std::is_floating_point_v<T>) {
    expect(value.is_number() && value.number >= 0, "must be a number, 0 or more");
    expect(value.number <= largest_number, "is too large");
    return value.number;
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect(value.type == text, "must be text");
    return std::string(value.text);
  } else {
    expect(value.type == array, "must be a list");
    T list;
    value.for_each_child(
        [&](const JsonValue& item) { list.push_back(value_as<typename T::value_type>(item, key)); });
    return list;
  }
}

template <class T>
T field(const JsonValue& object, std::string_view key) {
  return value_as<T>(member(object, key), key);
}

template <class T>
std::optional<T> optional_field(const JsonValue& object, std::string_view key) {
  const JsonValue* value = object.find(key);
  if (value == nullptr || value->type == JsonValue::Type::null) return std::nullopt;
  return value_as<T>(*value, key);
}

template <class Visit>
void for_each_member(const JsonValue& object, std::string_view key, const Visit& visit) {
  const JsonValue& value = member(object, key);
  if (value.type != JsonValue::Type::object)
    throw std::runtime_error(fmt::format("'{}' must be an object", key));
  value.for_each_child(visit);
}

}  // namespace flopstat
