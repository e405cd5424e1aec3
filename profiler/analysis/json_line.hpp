// One line of JSON, laid out flat in storage that the next line reuses. A tree takes half as long again, and
// a large job has gigabytes of these.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace flopstat {

struct JsonValue {
  enum class Type : std::uint8_t { null, boolean, whole, other_number, text, array, object };

  Type type = Type::null;
  std::string_view key;
  std::uint64_t whole = 0;  // also a boolean
  double number = 0;
  std::string_view text;
  std::size_t descendants = 0;  // they follow it in memory

  [[nodiscard]] bool is_number() const { return type == Type::whole || type == Type::other_number; }
  // Null if there is no such member.
  [[nodiscard]] const JsonValue* find(std::string_view name) const;

  template <class Visit>
  void for_each_child(const Visit& visit) const {
    for (const JsonValue* child = this + 1; child <= this + descendants; child += child->descendants + 1)
      visit(*child);
  }
};

class JsonLine {
 public:
  static constexpr std::size_t deepest = 16;
  static constexpr std::size_t most_values = std::size_t{1} << 20U;

  // The object points into `text`, which is spoiled, and is valid until the next call. Throws
  // std::runtime_error.
  const JsonValue& parse(std::string& text);

 private:
  std::vector<JsonValue> values_;
};

}  // namespace flopstat
