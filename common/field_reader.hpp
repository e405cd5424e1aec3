// Fills a record from a JSON object, by the record's description: see fields.hpp. It skips keys that it does
// not know, and throws std::runtime_error with the key and what it should have held.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "common/fields.hpp"
#include "common/json_parser.hpp"

namespace flopstat {

// No count or time comes near this, and no sum or product of a few such overflows.
inline constexpr double largest_number = 1e60;

// Its methods mirror those of FieldWriter.
class FieldReader {
 public:
  explicit FieldReader(const ParsedJson& object, std::string_view key = "")
      : members_(members(object, key)) {}

  template <class T, class Describe = OwnFields>
  void field(std::string_view key, T& member, const Describe& describe = {}) {
    if constexpr (IsOptional<T>) {
      optional(key, member, describe);
    } else {
      decode(required(key), key, member, describe);
    }
  }

  void added(std::string_view key, auto& member) { optional(key, member); }

  template <class Describe = OwnFields>
  void optional(std::string_view key, auto& member, const Describe& describe = {}) {
    if (const ParsedJson* value = present(key)) decode(*value, key, member, describe);
  }

  void optional_if(bool /*stored*/, std::string_view key, auto& member) { optional(key, member); }

  template <class T>
  T* part(std::string_view key, std::optional<T>& member) {
    return present(key) != nullptr ? &member.emplace() : nullptr;
  }

  void tuple(std::string_view key, std::string_view what, auto&... members) {
    const std::span<const ParsedJson> list = items(required(key), key);
    if (list.size() != sizeof...(members)) refuse(key, "must have " + std::string(what));
    std::size_t next = 0;
    (decode(list[next++], key, members), ...);
  }

  template <class Enum, class T>
  void sparse(std::string_view key, EnumArray<Enum, T>& member, const auto& /*is_stored*/,
              Nulls nulls = Nulls::refused) {
    for (const auto& [label, value] : members(required(key), key)) {
      T& item = member[named<Enum>(view(label))];
      item = {};
      if (nulls == Nulls::refused || !value.IsNull()) {
        decode(value, view(label), item);
      } else if constexpr (std::is_floating_point_v<T>) {
        item = std::numeric_limits<T>::quiet_NaN();
      }
    }
  }

  void labelled(std::string_view key, std::string_view label, IsMap auto& member) {
    const ParsedJson* list = present(key);
    if (list == nullptr) return;
    for (const ParsedJson& item : items(*list, key)) {
      FieldReader inner(item, key);
      fields(inner, member[inner.get<std::string>(label)]);
    }
  }

  template <class T>
  T derived(std::string_view key, T /*written*/) {
    return get<T>(key);
  }

  void index(std::string_view key, std::size_t& member, std::size_t size);

  static void set(auto& member, const auto& value) { member = value; }
  static void check(bool met, std::string_view complaint);
  bool is_negative(std::string_view key);

  template <class T>
  T get(std::string_view key) {
    T value{};
    field(key, value);
    return value;
  }

  bool holds(std::string_view key, std::string_view text);

 private:
  using Members = std::span<const ParsedJson::Member>;

  [[noreturn]] static void refuse(std::string_view key, std::string_view complaint);
  static void expect(bool met, std::string_view key, std::string_view complaint) {
    if (!met) refuse(key, complaint);
  }

  static std::string_view view(const ParsedJson& text) { return {text.GetString(), text.GetStringLength()}; }
  static Members members(const ParsedJson& value, std::string_view key);
  static std::span<const ParsedJson> items(const ParsedJson& value, std::string_view key);
  static std::size_t position(std::string_view text, std::span<const std::string_view> names);

  template <class Enum>
  static Enum named(std::string_view text) {
    static const auto names = [] {
      EnumArray<Enum, std::string_view> all;
      for (const Enum each : all_of<Enum>) all[each] = name(each);
      return all.values;
    }();
    return static_cast<Enum>(position(text, names));
  }

  template <class T>
  static T scalar(const ParsedJson& value, std::string_view key) {
    if constexpr (std::is_same_v<T, bool>) {
      expect(value.IsBool(), key, "must be true or false");
      return value.GetBool();
    } else if constexpr (std::is_integral_v<T>) {
      expect(value.IsUint64(), key, "must be a whole number, 0 or more");
      expect(value.GetUint64() <= std::numeric_limits<T>::max(), key, "is too large");
      return static_cast<T>(value.GetUint64());
    } else if constexpr (std::is_floating_point_v<T>) {
      expect(value.IsNumber() && value.GetDouble() >= 0, key, "must be a number, 0 or more");
      expect(value.GetDouble() <= largest_number, key, "is too large");
      return value.GetDouble();
    } else if constexpr (std::is_enum_v<T>) {
      return named<T>(scalar<std::string_view>(value, key));
    } else {
      expect(value.IsString(), key, "must be text");
      return T(view(value));
    }
  }

  template <class T, class Describe = OwnFields>
  static void decode(const ParsedJson& value, std::string_view key, T& into, const Describe& describe = {}) {
    if constexpr (std::is_scalar_v<T> || std::is_convertible_v<T, std::string_view>) {
      into = scalar<T>(value, key);
    } else if constexpr (IsOptional<T>) {
      decode(value, key, into.emplace(), describe);
    } else if constexpr (IsMap<T>) {
      for (const auto& [label, item] : members(value, key))
        decode(item, view(label), into.insert(into.end(), {std::string(view(label)), {}})->second, describe);
    } else if constexpr (std::ranges::range<T>) {
      for (const ParsedJson& item : items(value, key)) decode(item, key, into.emplace_back(), describe);
    } else if constexpr (FieldReader inner(value, key); IsEnumArray<T>) {
      for (const auto each : all_of<typename EnumOf<T>::Type>) inner.field(name(each), into[each]);
    } else {
      describe(inner, into);
    }
  }

  // Keys are mostly asked for in the order that they were written, so a search starts after the last find.
  const ParsedJson* find(std::string_view key) {
    for (std::size_t tried = 0; tried < members_.size(); ++tried) {
      if (next_ == members_.size()) next_ = 0;
      const ParsedJson::Member& member = members_[next_++];
      if (view(member.name) == key) return &member.value;
    }
    return nullptr;
  }

  const ParsedJson* present(std::string_view key) {
    const ParsedJson* value = find(key);
    return value == nullptr || value->IsNull() ? nullptr : value;
  }

  const ParsedJson& required(std::string_view key) {
    const ParsedJson* value = find(key);
    if (value == nullptr) refuse(key, "is missing");
    return *value;
  }

  Members members_;
  std::size_t next_ = 0;
};

// For a small file that holds one object. A pipe or a device has no size, and is refused.
void read_json(const std::filesystem::path& file, const std::function<void(FieldReader&)>& read);

}  // namespace flopstat
