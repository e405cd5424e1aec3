#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>

namespace flopstat {

using Json = nlohmann::ordered_json;

// Whole numbers are written as integers, so that exact counts read back exactly. NaN is written as null.
inline Json number(double value) {
  if (std::abs(value) < 0x1p63 && value == std::trunc(value)) return static_cast<std::int64_t>(value);
  return value;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// For a small file: a pipe or a device has no size, and is refused. So is a value that is nested too deeply,
// since copying it recurses.
inline Json read_json(const std::filesystem::path& file) {
  constexpr std::uintmax_t largest = 64 << 20;
  if (std::filesystem::file_size(file) > largest) throw std::runtime_error("it is over 64 MiB");
  return Json::parse(std::ifstream(file), [](int depth, Json::parse_event_t, const Json&) {
    constexpr int deepest = 16;
    if (depth > deepest) throw std::runtime_error("it is nested too deeply");
    return true;
  });
}

inline std::string to_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace flopstat
