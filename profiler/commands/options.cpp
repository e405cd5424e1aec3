#include "commands/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <cerrno>
#include <map>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "reporters/words.hpp"

namespace flopstat {
namespace {

std::vector<po::option> take_all_from_first_operand(Arguments& words) {
  std::vector<po::option> operands;
  // Boost shows us each option's value alone, and would take one that we accept for another option.
  if (words.size() == 1 || words.front().starts_with('-')) return operands;
  for (const std::string& word : words) {
    po::option& operand = operands.emplace_back();
    operand.value = {word};
    operand.original_tokens = {word};
    operand.position_key = INT_MAX;  // keeps the option before it from taking it as a value
  }
  words.clear();
  return operands;
}

std::size_t terminal_width(std::FILE* destination) {
  winsize size{};
  const bool terminal = ioctl(fileno(destination), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return terminal ? size.ws_col : TextOptions{}.width;
}

}  // namespace

std::string CommandLine::choice(const std::string& option,
                                std::initializer_list<std::string_view> allowed) const {
  std::string value = text(option);
  if (std::ranges::count(allowed, value) > 0) return value;
  throw std::invalid_argument(
      fmt::format("--{}: expected {}, not '{}'", option, fmt::join(allowed, " or "), value));
}

po::typed_value<std::string>* text_value(const char* placeholder) {
  return po::value<std::string>()->value_name(placeholder);
}

std::optional<CommandLine> parse_command_line(const Arguments& arguments, std::string_view usage,
                                              po::options_description& options, Operands operands) {
  options.add_options()("help,h", "show this help");
  po::command_line_parser parser(arguments);
  // An abbreviation that works today would break when an option is added.
  parser.options(options).style(po::command_line_style::default_style ^
                                po::command_line_style::allow_guessing);
  if (operands == Operands::end_the_options) parser.extra_style_parser(take_all_from_first_operand);
  const po::parsed_options parsed = parser.run();
  CommandLine line;
  po::store(parsed, line.values);
  line.operands = po::collect_unrecognized(parsed.options, po::include_positional);
  if (!line.has("help")) return line;
  std::ostringstream help;
  help << usage << '\n' << options;
  print(stdout, help.str());
  return std::nullopt;
}

void add_view_options(po::options_description& options) {
  auto add = options.add_options();
  add("by", text_value("WHAT")->default_value("kernel"), "one row for each kernel, launch size or rank");
  add("top", text_value("N")->default_value(std::to_string(TextOptions{}.top)), "rows of text; 0 for all");
  add("details", "add each row's instructions, FLOPs and bytes");
  add("flops", po::value<Arguments>()->value_name("KERNEL=COUNT"),
      "your own FLOPs a launch for the kernels that match; COUNT:fp64 for another precision than fp32");
}

View view_from(const CommandLine& line, std::FILE* destination) {
  const std::map<std::string, Grouping> groupings = {
      {"kernel", Grouping::kernel}, {"size", Grouping::size}, {"rank", Grouping::rank}};
  View view{groupings.at(line.choice("by", {"kernel", "size", "rank"})),
            {.width = terminal_width(destination), .details = line.has("details")}};
  view.text.top = parse_number<std::size_t>("top", line.text("top"), "a whole number");
  if (!line.has("flops")) return view;
  view.text.given_flops = line.values["flops"].as<Arguments>();
  try {
    for (const std::string& text : view.text.given_flops) view.given.push_back(parse_given_flops(text));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("--flops: {}", error.what()));
  }
  return view;
}

void print(std::FILE* destination, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), destination) != text.size() || std::fflush(destination) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

void print_error(std::string_view message) {
  static_cast<void>(std::fputs(fmt::format("flopstat: {}\n", printable(message)).c_str(), stderr));
}

}  // namespace flopstat
