#include "analysis/json_line.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace flopstat {
namespace {

using Type = JsonValue::Type;

// nlohmann's SAX interface.
class Flattener {
 public:
  explicit Flattener(std::vector<JsonValue>& values) : values_(values) {}

  bool null() { return add(Type::null); }
  bool boolean(bool value) { return add(Type::boolean, value ? 1 : 0); }
  bool number_unsigned(std::uint64_t value) { return add(Type::whole, value, static_cast<double>(value)); }
  bool number_integer(std::int64_t value) { return add(Type::other_number, 0, static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) { return add(Type::other_number, 0, value); }
  bool string(const std::string& text) {
    next().text = text;
    return add(Type::text);
  }
  bool key(const std::string& name) {
    next().key = name;
    return true;
  }
  bool start_object(std::size_t /*size*/) { return open(Type::object); }
  bool start_array(std::size_t /*size*/) { return open(Type::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  static bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                          const std::exception& /*error*/) {
    return false;
  }

 private:
  JsonValue& next() {
    if (size_ == JsonLine::most_values)
      throw std::runtime_error(fmt::format("it has over {} values", JsonLine::most_values));
    return size_ < values_.size() ? values_[size_] : values_.emplace_back();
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
  const JsonValue* found = nullptr;
  if (type != Type::object) return found;
  for_each_child([&](const JsonValue& child) {
    if (found == nullptr && child.key == name) found = &child;
  });
  return found;
}

const JsonValue& JsonLine::parse(std::string_view text) {
  Flattener flattener(values_);
  if (!nlohmann::json::sax_parse(text, &flattener) || values_.front().type != Type::object)
    throw std::runtime_error("not a whole JSON object; the file is cut short or damaged");
  return values_.front();
}

}  // namespace flopstat
