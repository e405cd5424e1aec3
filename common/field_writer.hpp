// Makes a JSON object from a record's description: see fields.hpp.
#pragma once

#include <string>
#include <string_view>

#include "common/fields.hpp"
#include "common/json.hpp"

namespace flopstat {

class FieldWriter {
 public:
  // Always stored. An empty std::optional is null.
  template <class Describe = OwnFields>
  void field(std::string_view key, const auto& member, const Describe& describe = {}) {
    object_[key] = encode(member, describe);
  }

  // Always stored, but earlier files lack it.
  void added(std::string_view key, const auto& member) { field(key, member); }

  // Left out when it is 0, false or empty, so that must be the member's default.
  template <class T, class Describe = OwnFields>
  void optional(std::string_view key, const T& member, const Describe& describe = {}) {
    if constexpr (IsOptional<T>) {
      if (member) field(key, member, describe);
    } else if constexpr (std::is_arithmetic_v<T>) {
      if (member != T{}) field(key, member, describe);
    } else if constexpr (std::ranges::range<T>) {
      if (!member.empty()) field(key, member, describe);
    } else if (Json value = encode(member, describe); !value.is_empty_object()) {
      object_[key] = std::move(value);
    }
  }

  void optional_if(bool stored, std::string_view key, const auto& member) {
    if (stored) field(key, member);
  }

  // Null unless the part is there. The caller then describes its keys, of which `key` tells a reader so.
  template <class T>
  static const T* part(std::string_view /*key*/, const std::optional<T>& member) {
    return member ? &*member : nullptr;
  }

  // A list of a fixed length.
  void tuple(std::string_view key, std::string_view /*what*/, const auto&... members) {
    Json list = Json::array();
    (list.push_back(encode(members)), ...);
    object_[key] = std::move(list);
  }

  // An object with only some of the names.
  template <class Enum, class T>
  void sparse(std::string_view key, const EnumArray<Enum, T>& member, const auto& is_stored,
              Nulls /*nulls*/ = Nulls::refused) {
    FieldWriter inner;
    for (const Enum each : all_of<Enum>) inner.optional_if(is_stored(each), name(each), member[each]);
    object_[key] = std::move(inner.object_);
  }

  // A map as a list of its records, each with its name under `label`. Left out when it is empty.
  void labelled(std::string_view key, std::string_view label, const IsMap auto& member) {
    if (member.empty()) return;
    Json list = Json::array();
    for (const auto& [text, record] : member) {
      Json object = encode(record);
      object[label] = text;
      list.push_back(std::move(object));
    }
    object_[key] = std::move(list);
  }

  // For what is no member. It gives back what is stored.
  template <class T>
  T derived(std::string_view key, T written) {
    field(key, written);
    return written;
  }

  // An index into a list of that size.
  void index(std::string_view key, std::size_t member, std::size_t /*size*/) { field(key, member); }

  // These are for the reader.
  static void set(const auto& /*member*/, const auto& /*value*/) {}
  static void check(bool /*met*/, std::string_view /*complaint*/) {}
  static bool is_negative(std::string_view /*key*/) { return false; }

  [[nodiscard]] std::string text(unsigned indent = 0) const { return to_text(object_, indent); }

 private:
  template <class T, class Describe = OwnFields>
  static Json encode(const T& value, const Describe& describe = {}) {
    if constexpr (std::is_floating_point_v<T>) {
      return number(value);
    } else if constexpr (std::is_integral_v<T> || std::is_convertible_v<T, std::string_view>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return name(value);
    } else if constexpr (IsOptional<T>) {
      return value ? encode(*value, describe) : Json();
    } else if constexpr (std::ranges::range<T> && !IsMap<T>) {
      Json list = Json::array();
      for (const auto& item : value) list.push_back(encode(item, describe));
      return list;
    } else {
      FieldWriter inner;
      if constexpr (IsEnumArray<T>) {
        for (const auto each : all_of<typename EnumOf<T>::Type>) inner.field(name(each), value[each]);
      } else if constexpr (IsMap<T>) {
        for (const auto& [key, item] : value) inner.field(key, item, describe);
      } else {
        describe(inner, value);
      }
      return std::move(inner.object_);
    }
  }

  Json object_ = Json::object();
};

}  // namespace flopstat
