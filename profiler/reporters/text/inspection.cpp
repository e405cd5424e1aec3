#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "analysis/kernel_names.hpp"
#include "reporters/inspection.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

// "BF16x2", "TF32 TC"
std::string label(Operand operand) {
  if (operand == Operand::tensor_other) return "other TC";
  std::string text(name(operand));
  text.erase(0, text.find('_') + 1);
  for (char& c : text) c = c == 'x' ? c : static_cast<char>(std::toupper(c));
  return is_tensor(operand) ? text + " TC" : text;
}

// A line for each type that the kernel uses, and at least one.
std::size_t add_lines(Table& table, const StaticCounts& counts) {
  std::vector<std::vector<std::string>> lines;
  for (const Operand operand : all_of<Operand>) {
    const auto& by_opcode = counts.instructions[operand].values;
    if (std::ranges::max(by_opcode) == 0) continue;
    std::vector<std::string>& cells = lines.emplace_back(1, "  " + label(operand));
    for (const std::uint64_t count : by_opcode) cells.push_back(count == 0 ? "-" : std::to_string(count));
  }
  if (lines.empty()) lines.emplace_back(1 + enum_size<Opcode>, "-").front() = "  none";
  lines.front().push_back(std::to_string(counts.branches));
  if (counts.unfollowed_calls > 0)
    lines.front().push_back("+ " + counted(counts.unfollowed_calls, "call", "calls"));
  for (const std::vector<std::string>& cells : lines) table.add_row(cells);
  return lines.size();
}

// Each name has a line to itself, since instances of a template differ only in their arguments.
std::string section(const CodeTarget& target, const std::vector<StaticKernel>& kernels, std::size_t width) {
  std::vector<Table::Column> columns = {{fmt::format("{} {}", printable(target.architecture),
                                                     target.language == Language::ptx ? "PTX" : "SASS"),
                                         Table::Align::left}};
  for (const Opcode opcode : all_of<Opcode>) columns.push_back({fmt::format("{:>5}", name(opcode))});
  columns.insert(columns.end(), {{"branches"}, {"", Table::Align::left}});
  Table table(columns);
  std::vector<std::string> names;
  std::vector<std::size_t> heights;
  for (const StaticKernel& kernel : kernels) {
    names.push_back(printable(kernel.name));
    heights.push_back(add_lines(table, kernel.counts));
  }
  names = shortened_names(names, width);

  std::istringstream lines(table.text());
  std::string text = "\n";
  const auto copy_lines = [&](std::size_t count) {
    for (std::string line; count > 0 && std::getline(lines, line); --count) text += line + '\n';
  };
  copy_lines(1);
  for (std::size_t index = 0; index < names.size(); ++index) {
    text += names[index] + '\n';
    copy_lines(heights[index]);
  }
  return text;
}

}  // namespace

std::string inspection_as_text(const std::string& file, const Inspection& inspection, std::size_t width) {
  std::string text = wrapped("Static counts of " + file, width) + wrapped(static_count_caveat, width);
  bool calls = false;
  for (const auto& [target, kernels] : inspection) {
    text += section(target, kernels, width);
    calls |= std::ranges::any_of(kernels,
                                 [](const StaticKernel& each) { return each.counts.unfollowed_calls > 0; });
  }
  text += '\n';
  if (calls)
    text += wrapped("+ Calls whose code is left out: external, through a pointer, or compiled apart.", width);
  return text + "What executes: flopstat --details ./app\n";
}

}  // namespace flopstat
