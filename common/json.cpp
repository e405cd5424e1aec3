#include "common/json.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>

namespace flopstat {
namespace {

using Utf8 = rapidjson::UTF8<>;
using Buffer = rapidjson::GenericStringBuffer<Utf8, JsonHeap>;

JsonHeap heap;  // it has no state

}  // namespace

Json::Member& Json::Member::operator=(Json json) {
  value_.Swap(json.value_);
  return *this;
}

Json::Member Json::Member::operator[](std::string_view key) {
  if (!value_.IsObject()) value_.SetObject();
  Value label = text(key);
  if (const auto found = value_.FindMember(label); found != value_.MemberEnd()) return Member(found->value);
  value_.AddMember(label, Value(), heap);
  return Member((value_.MemberEnd() - 1)->value);
}

Json::Json(std::initializer_list<Entry> entries) : value_(rapidjson::kObjectType) {
  for (const Entry& entry : entries) (*this)[entry.key] = std::move(entry.value);
}

Json::Json(const Json& other) : value_(other.value_, heap) {}

Json& Json::operator=(Json other) noexcept {
  value_.Swap(other.value_);
  return *this;
}

Json Json::object() { return std::initializer_list<Entry>(); }

Json Json::array() {
  Json json;
  json.value_.SetArray();
  return json;
}

void Json::update(Json other) {
  if (!other.value_.IsObject()) return;
  for (auto& [label, value] : other.value_.GetObject()) {
    Json taken;
    taken.value_.Swap(value);
    (*this)[{label.GetString(), label.GetStringLength()}] = std::move(taken);
  }
}

void Json::push_back(Json item) {
  if (!value_.IsArray()) value_.SetArray();
  value_.PushBack(item.value_, heap);
}

Json::Value Json::text(std::string_view bytes) {
  std::string valid;
  while (!bytes.empty()) {
    rapidjson::MemoryStream stream(bytes.data(), bytes.size());
    unsigned code = 0;
    const bool decoded = Utf8::Decode(stream, &code);
    valid += decoded ? bytes.substr(0, stream.Tell()) : "\xef\xbf\xbd";
    bytes.remove_prefix(decoded ? stream.Tell() : 1);
  }
  return {valid.data(), static_cast<rapidjson::SizeType>(valid.size()), heap};
}

void Json::set_number(double value) {
  if (std::isfinite(value)) value_.SetDouble(value);
}

std::string to_text(const Json& json, unsigned indent) {
  Buffer buffer;
  if (indent > 0) {
    rapidjson::PrettyWriter<Buffer, Utf8, Utf8, JsonHeap> writer(buffer, &heap);
    json.value_.Accept(writer.SetIndent(' ', indent));
  } else {
    rapidjson::Writer<Buffer, Utf8, Utf8, JsonHeap> writer(buffer, &heap);
    json.value_.Accept(writer);
  }
  buffer.Put('\n');
  return buffer.GetString();
}

Json number(double value) {
  if (std::abs(value) < 0x1p63 && value == std::trunc(value)) return static_cast<std::int64_t>(value);
  return value;
}

}  // namespace flopstat
