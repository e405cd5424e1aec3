#include "reporters/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <sstream>

namespace flopstat {
namespace {

std::string three_digits(double value) {
  if (value >= 99.95) return fmt::format("{:.0f}", value);
  return fmt::format("{:.{}f}", value, value >= 9.995 ? 1 : 2);
}

std::string extent(const std::array<std::uint32_t, 3>& size) {
  if (size[2] != 1) return fmt::format("({},{},{})", size[0], size[1], size[2]);
  return size[1] != 1 ? fmt::format("({},{})", size[0], size[1]) : std::to_string(size[0]);
}

}  // namespace

std::string scaled(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 8> prefixes = {"", "k", "M", "G", "T", "P", "E", "Z"};
  std::size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) value /= 1000;
  std::string digits =
      prefix == 0 && value == std::round(value) ? fmt::format("{:.0f}", value) : three_digits(value);
  if (prefix == 0 && unit.empty()) return digits;
  return fmt::format("{} {}{}", digits, prefixes.at(prefix), unit);
}

std::string duration(double seconds) {
  if (seconds == 0) return "0 s";
  if (seconds >= 0.9995) return three_digits(seconds) + " s";
  if (seconds >= 0.9995e-3) return three_digits(seconds * 1e3) + " ms";
  if (seconds > 0 && seconds < 0.9995e-6) return three_digits(seconds * 1e9) + " ns";
  return three_digits(seconds * 1e6) + " us";
}

std::string percent(double value) {
  if (value == 0) return "0%";
  if (value < 0.05) return "<0.1%";
  // Only the whole is 100%.
  if (value >= 99.5 && value < 100 - 1e-9) return fmt::format("{:.1f}%", std::min(value, 99.9));
  return fmt::format("{:.{}f}%", value, value < 9.95 ? 1 : 0);
}

std::string grouped(double count) {
  std::string digits = fmt::format("{:.0f}", count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural) {
  return fmt::format("{} {}", grouped(static_cast<double>(count)), count == 1 ? singular : plural);
}

std::string_view model_name(std::string_view gpu) {
  constexpr std::string_view maker = "NVIDIA ";
  return gpu.substr(gpu.starts_with(maker) ? maker.size() : 0);
}

std::string label(Precision precision, bool brief) {
  std::string text(name(precision));
  text.erase(0, text.find('_') + 1);
  std::ranges::transform(text, text.begin(),
                         [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  if (group_of(precision) == Group::tensor) text += brief ? " TC" : " tensor";
  return text;
}

std::string_view unit(Precision precision) { return is_integer(precision) ? "OP" : "FLOP"; }

std::string label(const CallShape& call) {
  std::string text;
  for (const auto& [size, value] : call.sizes) text += fmt::format("{}={} ", size, value);
  return text + call.type;
}

std::string label(const Geometry& geometry) {
  const std::string shared = geometry.shared_bytes == 0 ? "" : fmt::format(",{}", geometry.shared_bytes);
  const std::string part =
      geometry.multiprocessors == 0 ? "" : fmt::format(" on {} SMs", geometry.multiprocessors);
  return fmt::format("<<<{},{}{}>>>{}", extent(geometry.grid), extent(geometry.block), shared, part);
}

std::string printable(std::string_view text) {
  std::string result;
  unsigned char previous = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool c1_control = previous == 0xc2 && byte >= 0x80 && byte < 0xa0;
    if (c1_control) result.pop_back();
    if (byte < 0x20 || byte == 0x7f || c1_control) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += c;
    }
    previous = byte;
  }
  return result;
}

std::string shell_words(std::span<const std::string> words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+./=:,@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char c : word) line += c == '\'' ? "'\\''" : std::string(1, c);
    line += '\'';
  }
  return printable(line);
}

std::string wrapped(std::string_view text, std::size_t width) {
  std::istringstream words(printable(text));
  std::string lines;
  std::string line;
  for (std::string word; words >> word;) {
    if (line.empty()) {
      line = word;
    } else if (line.size() + 1 + word.size() <= width) {
      line += ' ' + word;
    } else {
      lines += line + '\n';
      line = "  " + word;
    }
  }
  return lines + line + '\n';
}

}  // namespace flopstat
