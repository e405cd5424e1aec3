#include "analysis/json_line.hpp"

#include <fmt/format.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <stdexcept>

namespace flopstat {
namespace {

using Type = JsonValue::Type;

// RapidJSON's SAX interface.
class Flattener : public rapidjson::BaseReaderHandler<> {
 public:
  explicit Flattener(std::vector<JsonValue>& values) : values_(values) {}

  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  bool Null() { return add(Type::null); }
  bool Bool(bool value) { return add(Type::boolean, value ? 1 : 0); }
  // RapidJSON 1.1's own conversion is either inexact, or reads out of bounds for a tiny number.
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    const auto reads_as = [&](auto& value) {
      const auto [stop, error] = std::from_chars(text, text + size, value);
      return error == std::errc{} && stop == text + size;
    };
    if (std::uint64_t whole = 0; reads_as(whole)) return add(Type::whole, whole, static_cast<double>(whole));
    double number = 0;
    return reads_as(number) && add(Type::other_number, 0, number);
  }
  bool String(const char* text, unsigned size, bool /*copy*/) {
    next().text = {text, size};
    return add(Type::text);
  }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    next().key = {text, size};
    return true;
  }
  bool StartObject() { return open(Type::object); }
  bool StartArray() { return open(Type::array); }
  bool EndObject(unsigned /*size*/) { return close(); }
  bool EndArray(unsigned /*size*/) { return close(); }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

 private:
  JsonValue& next() { return size_ < values_.size() ? values_[size_] : grow(); }

  JsonValue& grow() {
    if (size_ == JsonLine::most_values)
      throw std::runtime_error(fmt::format("it has over {} values", JsonLine::most_values));
    return values_.emplace_back();
  }

  bool add(Type type, std::uint64_t whole = 0, double number = 0) {
    JsonValue& value = next();
    value.type = type;
    value.whole = whole;
    value.number = number;
    value.descendants = 0;
    ++size_;
    return true;
  }

  bool open(Type type) {
    if (open_.size() > JsonLine::deepest)
      throw std::runtime_error(fmt::format("values are nested over {} deep", JsonLine::deepest));
    open_.push_back(size_);
    return add(type);
  }

  bool close() {
    values_[open_.back()].descendants = size_ - open_.back() - 1;
    open_.pop_back();
    return true;
  }

  std::vector<JsonValue>& values_;
  std::size_t size_ = 0;
  std::vector<std::size_t> open_;
};

}  // namespace

const JsonValue* JsonValue::find(std::string_view name) const {
  if (type != Type::object) return nullptr;
  for (const JsonValue* child = this + 1; child <= this + descendants; child += child->descendants + 1) {
    // Few keys share a length and a first letter, so this seldom calls memcmp.
    const std::string_view own = child->key;
    if (own.size() == name.size() && (name.empty() || own.front() == name.front()) && own == name)
      return child;
  }
  return nullptr;
}

const JsonValue& JsonLine::parse(std::string& text) {
  Flattener flattener(values_);
  text.append(3, '\0');  // RapidJSON reads to the end of a character that is cut short
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  rapidjson::InsituStringStream stream(text.data() +
                                       (text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                             rapidjson::kParseValidateEncodingFlag;
  if (!rapidjson::Reader().Parse<flags>(stream, flattener) || values_.front().type != Type::object)
    throw std::runtime_error("not a whole JSON object; the file is cut short or damaged");
  return values_.front();
}

}  // namespace flopstat
