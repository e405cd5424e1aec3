#include "common/field_reader.hpp"

#include <fstream>
#include <stdexcept>

namespace flopstat {

void FieldReader::index(std::string_view key, std::size_t& member, std::size_t size) {
  field(key, member);
  if (member >= size)
    throw std::runtime_error(std::string(key) + ' ' + std::to_string(member) + " has not been defined");
}

void FieldReader::check(bool met, std::string_view complaint) {
  if (!met) throw std::runtime_error(std::string(complaint));
}

bool FieldReader::is_negative(std::string_view key) {
  const ParsedJson* value = find(key);
  return value != nullptr && value->IsNumber() && value->GetDouble() < 0;
}

bool FieldReader::holds(std::string_view key, std::string_view text) {
  const ParsedJson* value = find(key);
  return value != nullptr && value->IsString() && view(*value) == text;
}

void FieldReader::refuse(std::string_view key, std::string_view complaint) {
  throw std::runtime_error('\'' + std::string(key) + "' " + std::string(complaint));
}

FieldReader::Members FieldReader::members(const ParsedJson& value, std::string_view key) {
  expect(value.IsObject(), key, "must be an object");
  return {value.MemberBegin().operator->(), value.MemberCount()};
}

std::span<const ParsedJson> FieldReader::items(const ParsedJson& value, std::string_view key) {
  expect(value.IsArray(), key, "must be a list");
  return {value.Begin(), value.Size()};
}

std::size_t FieldReader::position(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) throw std::runtime_error("unknown name '" + std::string(text) + '\'');
  return static_cast<std::size_t>(found - names.begin());
}

void read_json(const std::filesystem::path& file, const std::function<void(FieldReader&)>& read) {
  constexpr std::uintmax_t largest = 64 << 20;
  if (std::filesystem::file_size(file) > largest) throw std::runtime_error("it is over 64 MiB");
  std::ifstream input(file);
  std::string text(std::istreambuf_iterator<char>(input), {});
  JsonParser parser;
  FieldReader reader(parser.parse(text, text.size()));  // the peaks of a large job have millions of values
  read(reader);
}

}  // namespace flopstat
