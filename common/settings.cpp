#include "common/settings.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

#include "common/typed_text.hpp"

namespace flopstat {
namespace {

[[noreturn]] void reject(std::string_view text, const std::string& expected) {
  throw std::invalid_argument("expected " + expected + ", not '" + std::string(text) + "'");
}

bool means_on(std::string_view word) {
  return word == "on" || word == "true" || word == "yes" || word == "1";
}
bool means_off(std::string_view word) {
  return word == "off" || word == "false" || word == "no" || word == "0";
}

template <class Number = double>
std::optional<Number> parse_amount(std::string_view text) {
  text = trimmed(text);
  Number value = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc{} || stop != end || !std::isfinite(value) || text.starts_with('-'))
    return std::nullopt;
  return value;
}

}  // namespace

CountMode parse_count_mode(std::string_view text) {
  const std::string word = folded(text);
  if (word == "sample") return CountMode::sample;
  if (word == "exact") return CountMode::exact;
  if (word == "estimate") return CountMode::estimate;
  if (means_off(word)) return CountMode::off;
  reject(text, "sample, exact, estimate or off");
}

bool parse_counters(std::string_view text) {
  const std::string word = folded(text);
  if (word != "auto" && !means_on(word) && !means_off(word)) reject(text, "auto or off");
  return !means_off(word);
}

bool parse_probes(std::string_view text) {
  const std::string word = folded(text);
  if (word != "auto" && !means_on(word) && !means_off(word)) reject(text, "auto, on or off");
  return !means_off(word);
}

bool parse_trace(std::string_view text) {
  const std::string word = folded(text);
  if (word != "auto" && word != "all") reject(text, "auto or all");
  return word == "all";
}

Instructions parse_instructions(std::string_view text) {
  const std::string word = folded(text);
  if (word == "fp") return Instructions::fp;
  if (word == "all") return Instructions::all;
  reject(text, "fp or all");
}

ReplayMode parse_replay_mode(std::string_view text) {
  const std::string word = folded(text);
  if (word == "auto") return ReplayMode::automatic;
  if (word == "always") return ReplayMode::always;
  if (word == "never" || means_off(word)) return ReplayMode::never;
  reject(text, "auto, always or never");
}

BudgetLimit parse_budget(std::string_view text) {
  const std::string lower = folded(text);
  const std::string_view limit = lower;
  std::string_view seconds_text = limit;
  std::string_view percent_text = "0";
  if (limit.ends_with('%')) {
    const std::size_t plus = limit.find('+');
    const bool both = plus != std::string_view::npos;
    seconds_text = both ? trimmed(limit.substr(0, plus)) : "0";
    percent_text = both ? limit.substr(plus + 1) : limit;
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

bool parse_on_off(std::string_view text) {
  const std::string word = folded(text);
  if (!means_on(word) && !means_off(word)) reject(text, "on or off");
  return means_on(word);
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
