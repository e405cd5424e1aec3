#include "flopstat/settings.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

namespace flopstat {
namespace {

[[noreturn]] void reject(std::string_view text, const std::string& expected) {
  throw std::invalid_argument("expected " + expected + ", not '" + std::string(text) + "'");
}

template <class Number = double>
std::optional<Number> parse_amount(std::string_view text) {
  Number value = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc{} || stop != end || !std::isfinite(value) || text.starts_with('-'))
    return std::nullopt;
  return value;
}

}  // namespace

CountMode parse_count_mode(std::string_view text) {
  if (text == "sample") return CountMode::sample;
  if (text == "exact") return CountMode::exact;
  if (text == "estimate") return CountMode::estimate;
  if (text == "off") return CountMode::off;
  reject(text, "sample, exact, estimate or off");
}

Instructions parse_instructions(std::string_view text) {
  if (text == "fp") return Instructions::fp;
  if (text == "all") return Instructions::all;
  reject(text, "fp or all");
}

ReplayMode parse_replay_mode(std::string_view text) {
  if (text == "auto") return ReplayMode::automatic;
  if (text == "always") return ReplayMode::always;
  if (text == "never") return ReplayMode::never;
  reject(text, "auto, always or never");
}

BudgetLimit parse_budget(std::string_view text) {
  std::string_view seconds_text = text;
  std::string_view percent_text = "0";
  if (text.ends_with('%')) {
    const std::size_t plus = text.find('+');
    const bool both = plus != std::string_view::npos;
    seconds_text = both ? text.substr(0, plus) : "0";
    percent_text = both ? text.substr(plus + 1) : text;
    percent_text.remove_suffix(1);
  }
  if (seconds_text.ends_with('s')) seconds_text.remove_suffix(1);
  const auto seconds = parse_amount(seconds_text);
  const auto percent = parse_amount(percent_text);
  if (!seconds || !percent || *percent > 100) {
    reject(text, "seconds (30), a share of the run (2%) or both (10+1%)");
  }
  return {*seconds, *percent / 100};
}

bool parse_switch(std::string_view text) {
  if (text != "0" && text != "1") reject(text, "0 or 1");
  return text == "1";
}

bool parse_on_off(std::string_view text) {
  if (text != "on" && text != "off") reject(text, "on or off");
  return text == "on";
}

Pattern::Pattern(std::string_view text) : text_(text) {
  if (text.empty()) reject(text, "a regular expression");
  auto compiled = std::make_unique<regex_t>();
  if (const int error = regcomp(compiled.get(), text_.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
    std::array<char, 128> cause{};
    regerror(error, compiled.get(), cause.data(), cause.size());
    throw std::invalid_argument("'" + text_ + "' is not a regular expression: " + cause.data());
  }
  compiled_.reset(compiled.release(), [](regex_t* regex) {
    regfree(regex);
    delete regex;
  });
}

bool Pattern::is_in(const std::string& name) const {
  return regexec(compiled_.get(), name.c_str(), 0, nullptr, 0) == 0;
}

std::optional<Pattern> parse_pattern(std::string_view text) { return Pattern(text); }

std::uint64_t parse_launches(std::string_view text) {
  if (const auto launches = parse_amount<std::uint64_t>(text)) return *launches;
  reject(text, "a whole number of launches");
}

std::set<int> parse_devices(std::string_view text) {
  std::set<int> devices;
  std::istringstream list(std::string(text) + ',');
  for (std::string word; std::getline(list, word, ',');) {
    const auto device = parse_amount<int>(word);
    if (!device) reject(text, "GPU numbers counted from 0, such as 0,2");
    devices.insert(*device);
  }
  return devices;
}

std::string_view environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace flopstat
