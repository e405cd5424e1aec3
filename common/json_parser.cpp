#include "common/json_parser.hpp"

#include <charconv>
#include <stdexcept>
#include <string_view>

namespace flopstat {
namespace {

// Passes RapidJSON's events on to its document, within limits that it does not have.
template <class Document>
class Limiter : public rapidjson::BaseReaderHandler<> {
 public:
  Limiter(Document& document, std::size_t most_values) : document_(document), most_values_(most_values) {}

  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  bool Null() { return add().Null(); }
  bool Bool(bool value) { return add().Bool(value); }
  // RapidJSON 1.1's own conversion is either inexact, or reads out of bounds for a tiny number.
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    const auto reads_as = [&](auto& value) {
      const auto [stop, error] = std::from_chars(text, text + size, value);
      return error == std::errc{} && stop == text + size;
    };
    if (std::uint64_t whole = 0; reads_as(whole)) return add().Uint64(whole);
    double number = 0;
    return reads_as(number) && add().Double(number);
  }
  bool String(const char* text, unsigned size, bool copy) { return add().String(text, size, copy); }
  bool Key(const char* text, unsigned size, bool copy) { return document_.Key(text, size, copy); }
  bool StartObject() { return open().StartObject(); }
  bool StartArray() { return open().StartArray(); }
  bool EndObject(unsigned size) { return close().EndObject(size); }
  bool EndArray(unsigned size) { return close().EndArray(size); }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

 private:
  [[noreturn]] static void refuse(const char* before, std::size_t limit, const char* after) {
    throw std::runtime_error(before + std::to_string(limit) + after);
  }

  Document& add() {
    if (values_++ == most_values_) refuse("it has over ", most_values_, " values");
    return document_;
  }

  Document& open() {
    if (depth_++ > JsonParser::deepest) refuse("values are nested over ", JsonParser::deepest, " deep");
    return add();
  }

  Document& close() {
    --depth_;
    return document_;
  }

  Document& document_;
  std::size_t most_values_;
  std::size_t values_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

const ParsedJson& JsonParser::parse(std::string& text, std::size_t most_values) {
  document_.SetNull();
  pool_.Clear();
  text.append(3, '\0');  // RapidJSON reads to the end of a character that is cut short
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  rapidjson::InsituStringStream stream(text.data() +
                                       (text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  const auto generate = [&](auto& document) {
    constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                               rapidjson::kParseValidateEncodingFlag;
    Limiter limiter(document, most_values);
    return !rapidjson::Reader().Parse<flags>(stream, limiter).IsError();
  };
  if (!document_.Populate(generate).IsObject())
    throw std::runtime_error("not a whole JSON object; the file is cut short or damaged");
  return document_;
}

}  // namespace flopstat
