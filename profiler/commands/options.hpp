// Command-line handling that the commands share.
#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <boost/program_options/variables_map.hpp>
#include <charconv>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "commands/commands.hpp"
#include "commands/output.hpp"
#include "common/typed_text.hpp"
#include "reporters/text/report.hpp"

namespace flopstat {

namespace po = boost::program_options;

enum class Operands : std::uint8_t {
  anywhere,
  end_the_options,  // the first is a program, and the rest are its own
};

// What a command takes.
struct Syntax {
  std::string_view usage;
  po::options_description options{"options"};
};

// The words of its placeholder, if that is like "text|json".
Arguments choices_of(const po::option_description& option);

struct CommandLine {
  po::options_description options;
  po::variables_map values;
  Arguments operands;

  [[nodiscard]] bool has(const std::string& option) const { return values.contains(option); }
  [[nodiscard]] std::string text(const std::string& option) const { return values[option].as<std::string>(); }
  // Throws unless the option's value is one of its choices.
  [[nodiscard]] std::string choice(const std::string& option) const;
};

// Throws unless all of `text` is a number.
template <class Number>
Number parse_number(const std::string& option, const std::string& text, const std::string& expected) {
  Number value{};
  const std::string_view digits = trimmed(text);
  const char* end = std::to_address(digits.end());
  const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, value);
  if (error == std::errc{} && stop == end) return value;
  throw std::invalid_argument("--" + option + ": expected " + expected + ", not '" + text + "'");
}

// An option that takes text, shown in the help as `placeholder`.
po::typed_value<std::string>* text_value(const char* placeholder);

// Nothing if --help was given and has been answered.
std::optional<CommandLine> parse_command_line(const Arguments& arguments, Syntax syntax, Operands operands);

// The seconds of --interval.
double interval_from(const CommandLine& line);

// What a report shows, and how.
struct View {
  Grouping grouping;
  TextOptions text;
  std::vector<GivenFlops> given;
  std::optional<ModelFlops> model_flops;
  bool by_time_to_win = false;
};
void add_view_options(po::options_description& options);
View view_from(const CommandLine& line, std::FILE* destination);
Report report_in_view(const Job& job, const View& view);

}  // namespace flopstat
