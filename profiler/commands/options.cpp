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

#include "analysis/report_builder.hpp"
#include "analysis/run_figures.hpp"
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
  add("by", text_value("WHAT")->default_value("kernel"),
      "one row for each kernel, launch size, NVTX range or rank");
  add("sort", text_value("KEY")->default_value("time"), "time, or win for the time that its roof would save");
  add("top", text_value("N")->default_value(std::to_string(TextOptions{}.top)), "rows of text; 0 for all");
  add("details", "add each row's instructions, FLOPs and bytes");
  add("flops", po::value<Arguments>()->value_name("KERNEL=COUNT"),
      "your own FLOPs a launch for the kernels that match; COUNT:fp64 for another precision than fp32");
  add("model-flops", text_value("COUNT"),
      "the FLOPs that the whole run needs on paper, for its MFU; COUNT:tensor_bf16 names the precision");
}

View view_from(const CommandLine& line, std::FILE* destination) {
  const std::map<std::string, Grouping> groupings = {{"kernel", Grouping::kernel},
                                                     {"size", Grouping::size},
                                                     {"range", Grouping::range},
                                                     {"rank", Grouping::rank}};
  View view{groupings.at(line.choice("by", {"kernel", "size", "range", "rank"})),
            {.width = terminal_width(destination), .details = line.has("details")}};
  view.by_time_to_win = line.choice("sort", {"time", "win"}) == "win";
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

void print(std::FILE* destination, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), destination) != text.size() || std::fflush(destination) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

void print_error(std::string_view message) {
  static_cast<void>(std::fputs(fmt::format("flopstat: {}\n", printable(message)).c_str(), stderr));
}

}  // namespace flopstat
