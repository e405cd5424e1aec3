#include "commands/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <map>
#include <sstream>
#include <stdexcept>

#include "analysis/report_builder.hpp"
#include "analysis/run_figures.hpp"
#include "commands/suggestion.hpp"
#include "commands/terminal.hpp"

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

bool takes_path(const po::option_description& option) {
  const std::string placeholder = option.format_parameter();
  return placeholder == "DIR" || placeholder == "FILE" || placeholder == "PATH";
}

// A program's own arguments are left as they are.
void fill_in_home(po::parsed_options& parsed, Operands operands) {
  for (po::option& option : parsed.options) {
    const bool is_path = option.string_key.empty()
                             ? operands == Operands::anywhere
                             : takes_path(parsed.description->find(option.string_key, false));
    if (!is_path) continue;
    for (std::string& value : option.value) value = with_home(value);
    if (option.string_key.empty()) option.original_tokens = option.value;
  }
}

po::parsed_options parsed_by(po::command_line_parser& parser, const po::options_description& options) {
  try {
    return parser.run();
  } catch (const po::unknown_option& error) {
    Arguments known;
    for (const auto& option : options.options()) known.push_back(option->long_name());
    const std::string typed = error.get_option_name();
    const std::size_t dashes = std::min(typed.find_first_not_of('-'), typed.size());
    const std::optional<std::string> meant =
        suggestion_for(typed.substr(dashes, typed.find('=') - dashes), known);
    if (!meant) throw;
    throw std::invalid_argument(fmt::format("{}; did you mean --{}?", error.what(), *meant));
  }
}

}  // namespace

Arguments choices_of(const po::option_description& option) {
  std::string placeholder = option.format_parameter();
  placeholder.resize(std::min(placeholder.find(' '), placeholder.size()));  // the default follows
  Arguments choices;
  std::istringstream list(placeholder);
  for (std::string word; std::getline(list, word, '|');) choices.push_back(word);
  return choices.size() > 1 ? choices : Arguments();
}

std::string CommandLine::choice(const std::string& option) const {
  const Arguments allowed = choices_of(options.find(option, false));
  std::string value = folded(text(option));
  if (value == "md") value = "markdown";
  if (std::ranges::count(allowed, value) > 0) return value;
  throw std::invalid_argument(
      fmt::format("--{}: expected {}, not '{}'", option, fmt::join(allowed, " or "), text(option)));
}

po::typed_value<std::string>* text_value(const char* placeholder) {
  return po::value<std::string>()->value_name(placeholder);
}

std::optional<CommandLine> parse_command_line(const Arguments& arguments, Syntax syntax, Operands operands) {
  po::options_description& options = syntax.options;
  options.add_options()("help,h", "show this help");
  po::command_line_parser parser(arguments);
  // An abbreviation that works today would break when an option is added.
  parser.options(options).style(po::command_line_style::default_style ^
                                po::command_line_style::allow_guessing);
  if (operands == Operands::end_the_options) parser.extra_style_parser(take_all_from_first_operand);
  po::parsed_options parsed = parsed_by(parser, options);
  fill_in_home(parsed, operands);
  CommandLine line{options};
  po::store(parsed, line.values);
  line.operands = po::collect_unrecognized(parsed.options, po::include_positional);
  if (!line.has("help")) return line;
  std::ostringstream help;
  help << syntax.usage << '\n' << options;
  print(stdout, help.str());
  return std::nullopt;
}

double interval_from(const CommandLine& line) {
  const std::string expected = "seconds from 0.1 to 86400";
  const auto seconds = parse_number<double>("interval", line.text("interval"), expected);
  if (seconds >= 0.1 && seconds <= 86400) return seconds;
  throw std::invalid_argument("--interval: expected " + expected + ", not '" + line.text("interval") + "'");
}

void add_view_options(po::options_description& options) {
  auto add = options.add_options();
  add("by", text_value("kernel|size|range|rank|op|module|line|source")->default_value("kernel"),
      "one row for each kernel, launch size, NVTX range, rank, PyTorch operator or module, or line of "
      "Python; compiled code has functions for lines; source is for the lines inside a kernel");
  add("sort", text_value("time|win")->default_value("time"), "win is the time that a row's roof would save");
  add("top", text_value("N")->default_value(std::to_string(TextOptions{}.top)), "rows of text; 0 for all");
  add("details", "add the findings' evidence, every remark, and each row's instructions, FLOPs and bytes");
  add("flops", po::value<Arguments>()->value_name("KERNEL=COUNT"),
      "your own FLOPs a launch for the kernels that match; COUNT:fp64 for another precision than fp32");
  add("model-flops", text_value("COUNT"),
      "the FLOPs that the whole run needs on paper, for its MFU; COUNT:tensor_bf16 names the precision");
}

View view_from(const CommandLine& line, std::FILE* destination) {
  const std::map<std::string, Grouping> groupings = {
      {"kernel", Grouping::kernel}, {"size", Grouping::size},    {"range", Grouping::range},
      {"rank", Grouping::rank},     {"op", Grouping::op},        {"module", Grouping::module},
      {"line", Grouping::line},     {"source", Grouping::source}};
  View view{groupings.at(line.choice("by")),
            {.width = terminal_size(fileno(destination)).columns, .details = line.has("details")}};
  view.by_time_to_win = line.choice("sort") == "win";
  view.text.top = parse_number<std::size_t>("top", line.text("top"), "a whole number");
  const auto parsed = [&](const std::string& option, const std::string& text, const auto& parse) {
    view.text.to_repeat.push_back(fmt::format("--{}={}", option, text));
    try {
      return parse(text);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("--{}: {}", option, error.what()));
    }
  };
  for (const std::string& text : line.has("flops") ? line.values["flops"].as<Arguments>() : Arguments())
    view.given.push_back(parsed("flops", text, parse_given_flops));
  if (line.has("model-flops"))
    view.model_flops = parsed("model-flops", line.text("model-flops"), parse_model_flops);
  return view;
}

Report report_in_view(const Job& job, const View& view) {
  Report report = make_report(job, view.grouping);
  report.model_flops = view.model_flops;
  if (view.by_time_to_win) sort_by_time_to_win(report.rows);
  return report;
}

}  // namespace flopstat
