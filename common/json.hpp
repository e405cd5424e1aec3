// Writes JSON. RapidJSON holds and prints the values; this spares each call an allocator and a move.
#pragma once

#include <rapidjson/document.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

#include "common/json_heap.hpp"

namespace flopstat {

class Json {
  using Value = rapidjson::GenericValue<rapidjson::UTF8<>, JsonHeap>;

 public:
  struct Entry;

  // A member of an object, until that object gets another.
  class Member {
   public:
    explicit Member(Value& value) : value_(value) {}
    Member(const Member&) = delete;
    Member& operator=(Json json);
    Member operator[](std::string_view key);

   private:
    Value& value_;
  };

  Json() = default;  // null
  Json(std::initializer_list<Entry> entries);
  Json(const Json& other);
  Json(Json&& other) noexcept = default;
  Json& operator=(Json other) noexcept;
  ~Json() = default;

  // NaN and infinity become null, and each byte that is not UTF-8 becomes U+FFFD.
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_convertible_v<const T&, std::string_view>
  Json(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      set_number(value);
    } else if constexpr (std::is_integral_v<T>) {
      value_ = Value(value);
    } else {
      value_ = text(value);
    }
  }

  // A list, or an object if its items are pairs.
  template <std::ranges::range T>
    requires(!std::is_convertible_v<const T&, std::string_view> &&
             !std::is_convertible_v<const T&, std::string>)
  Json(const T& items) {
    if constexpr (requires { items.begin()->second; }) {
      value_.SetObject();
      for (const auto& [key, item] : items) (*this)[key] = item;
    } else {
      value_.SetArray();
      for (const auto& item : items) push_back(item);
    }
  }

  static Json object();
  static Json array();

  // Adds the member if it is missing. A null becomes an object first.
  Member operator[](std::string_view key) { return Member(value_)[key]; }
  // Takes each member of another object.
  void update(Json other);
  void push_back(Json item);
  [[nodiscard]] bool is_empty_object() const { return value_.IsObject() && value_.ObjectEmpty(); }

  // On one line unless it has an indent, and with a line break at its end.
  friend std::string to_text(const Json& json, unsigned indent);

 private:
  static Value text(std::string_view bytes);
  void set_number(double value);

  Value value_;
};

struct Json::Entry {
  std::string_view key;
  mutable Json value;  // so that it can be moved out of an initializer list
};

std::string to_text(const Json& json, unsigned indent = 0);

// Whole numbers are written as integers, so that exact counts read back exactly.
Json number(double value);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace flopstat
