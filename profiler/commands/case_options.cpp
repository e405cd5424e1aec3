#include "commands/case_options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "reporters/text/table.hpp"

namespace flopstat {

void add_case_options(po::options_description& options) {
  auto add = options.add_options();
  add("list", "list the cases and stop; needs no GPU");
  add("format", text_value("text|json")->default_value("text"), "what to print");
}

std::optional<Cases> chosen_cases(const CommandLine& line, const Cases& all) {
  Arguments patterns = line.operands;
  for (std::string& pattern : patterns) pattern = folded(pattern);
  Cases cases = select(all, patterns);
  if (!line.has("list")) return cases;
  using enum Table::Align;
  Table table({{"case", left}, {"section", left}, {"what runs", left}});
  for (const Case* each : cases) table.add_row({each->name, std::string(name(each->section)), each->about});
  print(stdout, table.text());
  return std::nullopt;
}

std::vector<kernels::Gpu> chosen_gpus(const CommandLine& line) {
  if (!line.has("device")) return kernels::list_gpus();
  std::vector<std::size_t> numbers;
  std::istringstream list(line.text("device") + ',');
  for (std::string word; std::getline(list, word, ',');) {
    const auto number = parse_number<std::size_t>("device", word, "a GPU's number, counted from 0");
    if (std::ranges::count(numbers, number) == 0) numbers.push_back(number);
  }
  const std::vector<kernels::Gpu> visible = kernels::list_gpus();
  std::vector<kernels::Gpu> gpus;
  for (const std::size_t number : numbers) {
    if (number >= visible.size()) {
      throw std::invalid_argument(
          fmt::format("--device: there is no GPU {}; the last is {}", number, visible.size() - 1));
    }
    gpus.push_back(visible[number]);
  }
  return gpus;
}

ProgressLine::~ProgressLine() {
  if (width_shown_ > 0)
    static_cast<void>(std::fprintf(stderr, "\r%*s\r", static_cast<int>(width_shown_), ""));
}

void ProgressLine::show(std::size_t done, std::size_t steps, std::string_view what) {
  std::string text = fmt::format("[{}/{}] {}", done + 1, steps, what);
  if (isatty(STDERR_FILENO) == 0) {
    text += '\n';
  } else {
    width_shown_ = std::max(width_shown_, text.size());
    text = fmt::format("\r{:<{}}", text, width_shown_);
  }
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

}  // namespace flopstat
