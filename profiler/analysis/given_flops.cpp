#include "analysis/given_flops.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "common/symbols.hpp"
#include "common/typed_text.hpp"

namespace flopstat {
namespace {

Precision parse_precision(std::string_view text) {
  std::vector<std::string_view> names;
  for (const Precision precision : all_of<Precision>) {
    if (name(precision) == folded(text)) return precision;
    names.push_back(name(precision));
  }
  throw std::invalid_argument(
      fmt::format("'{}' is not a precision; choose from {}", text, fmt::join(names, ", ")));
}

// Of what may follow a number: "", "P" or "PFLOPs".
std::optional<long double> scale_of(std::string_view suffix) {
  if (suffix == "e") return std::nullopt;  // more likely an exponent that was cut off
  std::string prefix = folded(suffix);
  for (const std::string_view unit : {"flops", "flop", "ops", "op"}) {
    if (!prefix.ends_with(unit)) continue;
    prefix = folded(prefix.substr(0, prefix.size() - unit.size()));
    break;
  }
  if (prefix.empty()) return 1;
  const std::size_t index = std::string_view("kmgtpezy").find(prefix);
  if (prefix.size() > 1 || index == std::string_view::npos) return std::nullopt;
  return std::pow(1000.0L, index + 1);
}

double parse_count(std::string_view text) {
  constexpr double most = 1e30;
  const std::string_view typed = trimmed(text);
  long double number = -1;  // so that 2.7P rounds to what 2.7e15 does
  const char* end = std::to_address(typed.end());
  const char* stop = std::from_chars(std::to_address(typed.begin()), end, number).ptr;
  if (const auto scale = scale_of({stop, end}); scale && number >= 0 && number * *scale <= most)
    return static_cast<double>(number * *scale);
  throw std::invalid_argument(fmt::format("'{}' is not a count of operations, such as 2.5e9 or 2.5G", text));
}

}  // namespace

GivenFlops parse_given_flops(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos)
    throw std::invalid_argument(
        fmt::format("expected KERNEL=COUNT or KERNEL=COUNT:PRECISION, not '{}'", text));
  const std::string_view value = text.substr(equals + 1);
  const std::size_t colon = value.find(':');
  return {Pattern(text.substr(0, equals)), parse_count(value.substr(0, colon)),
          colon == std::string_view::npos ? Precision::fp32 : parse_precision(value.substr(colon + 1))};
}

ModelFlops parse_model_flops(std::string_view text) {
  const std::size_t colon = text.find(':');
  return {parse_count(text.substr(0, colon)), colon == std::string_view::npos
                                                  ? std::nullopt
                                                  : std::optional(parse_precision(text.substr(colon + 1)))};
}

std::optional<Operations> GivenFlopsTable::per_launch(const std::string& symbol) {
  if (given_.empty()) return std::nullopt;
  const auto [entry, added] = by_symbol_.try_emplace(symbol);
  std::optional<Operations>& operations = entry->second;
  if (!added) return operations;
  for (std::size_t index = 0; index < given_.size(); ++index) {
    const GivenFlops& given = given_[index];
    if (!matches_kernel(given.kernel, symbol)) continue;
    matched_[index] = true;
    (operations ? *operations : operations.emplace())[given.precision] = given.per_launch;
  }
  return operations;
}

std::vector<std::string> GivenFlopsTable::notes() const {
  std::vector<std::string> notes;
  for (std::size_t index = 0; index < given_.size(); ++index) {
    if (!matched_[index])
      notes.push_back(fmt::format("No kernel matches --flops '{}'.", given_[index].kernel.text()));
  }
  return notes;
}

}  // namespace flopstat
