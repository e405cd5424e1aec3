#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "commands/child_process.hpp"
#include "commands/options.hpp"
#include "flopstat/settings.hpp"
#include "flopstat/symbols.hpp"
#include "inspect/dump_reader.hpp"
#include "reporters/inspection.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view where_to_get_it =
    "Put the CUDA toolkit's bin folder on the PATH, or install its packages cuda-cuobjdump and cuda-nvdisasm";

fs::path find_cuobjdump() {
  try {
    return find_program("cuobjdump");
  } catch (const CannotRun&) {
    throw std::runtime_error(
        fmt::format("a binary needs cuobjdump, which was not found. {}", where_to_get_it));
  }
}

std::string cause_of_failure(const ToolResult& result) {
  const auto said = [&](std::string_view words) {
    return result.last_error.find(words) != std::string::npos;
  };
  if (said("does not contain device code")) return "it holds no CUDA code, or is cut short";
  if (said("executable file 'nvdisasm'"))
    return fmt::format("cuobjdump needs nvdisasm, which was not found. {}", where_to_get_it);
  const std::string how = result.ending.signal
                              ? fmt::format("signal {}", *result.ending.signal)
                              : fmt::format("status {}", result.ending.exit_status.value_or(0));
  return fmt::format(
      "cuobjdump ended with {}{}. The file may be damaged, or need the cuobjdump of a newer toolkit", how,
      result.last_error.empty() ? "" : " (" + result.last_error + ")");
}

Inspection read_binary(const fs::path& file) {
  DumpReader reader;
  // An absolute path cannot be taken for an option.
  const ToolResult result =
      run_tool(find_cuobjdump(), {"cuobjdump", "-sass", "-ptx", "-symbols", fs::absolute(file)},
               [&](std::string_view line) { reader.read_line(line); });
  if (result.ending.exit_status != 0) throw std::runtime_error(cause_of_failure(result));
  return std::move(reader).finish();
}

// An ELF file (cubins are too), a static library or a fatbin.
bool starts_binary(std::string_view start) {
  return start.starts_with("\177ELF") || start.starts_with("!<arch>") ||
         start.starts_with("\x50\xed\x55\xba");
}

Inspection read_file(const fs::path& file) {
  if (fs::is_directory(file)) throw std::runtime_error("it is a folder; give a PTX file or a binary");
  std::ifstream input(file);
  if (!input) throw std::runtime_error(std::generic_category().message(errno));
  std::string line;
  if (!std::getline(input, line)) throw std::runtime_error("it is empty");
  if (starts_binary(line)) return read_binary(file);
  PtxReader reader;
  reader.read_line(line);
  while (std::getline(input, line)) reader.read_line(line);
  Inspection inspection;
  reader.finish(inspection);
  return inspection;
}

std::optional<Pattern> pattern_from(const CommandLine& line) {
  try {
    return line.has("kernel") ? std::optional(Pattern(line.text("kernel"))) : std::nullopt;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("--kernel: {}", error.what()));
  }
}

Inspection inspect(const std::string& file, const std::optional<Pattern>& pattern) {
  Inspection inspection = read_file(file);
  if (inspection.empty()) throw std::runtime_error("it holds no kernel as PTX or machine code");
  if (pattern) {
    for (auto& [target, kernels] : inspection) {
      std::erase_if(kernels,
                    [&](const StaticKernel& kernel) { return !matches_kernel(*pattern, kernel.symbol); });
    }
    std::erase_if(inspection, [](const auto& entry) { return entry.second.empty(); });
    if (inspection.empty())
      throw std::runtime_error(fmt::format("--kernel '{}' matched no kernel", pattern->text()));
  }
  tidy(inspection);
  return inspection;
}

}  // namespace

Syntax inspect_syntax() {
  Syntax syntax{
      "usage: flopstat inspect FILE [OPTION...]\n\n"
      "Counts the floating-point instructions and branches in each kernel's code. It\n"
      "needs no GPU. FILE is PTX, or a binary, which needs cuobjdump. Loops make these\n"
      "counts differ from what executes. For example:\n"
      "  flopstat inspect kernels.ptx\n"
      "  flopstat inspect ./app --kernel matmul\n"};
  auto add = syntax.options.add_options();
  add("format", text_value("text|json")->default_value("text"), "what to print");
  add("kernel", text_value("REGEX"), "only kernels whose name matches");
  return syntax;
}

int inspect_command(const Arguments& arguments) {
  const std::optional<CommandLine> line = parse_command_line(arguments, inspect_syntax(), Operands::anywhere);
  if (!line) return 0;
  const bool json = line->choice("format") == "json";
  const std::optional<Pattern> pattern = pattern_from(*line);
  if (line->operands.size() != 1)
    throw std::invalid_argument("inspect takes one file: flopstat inspect FILE");

  const std::string& file = line->operands.front();
  Inspection inspection;
  try {
    inspection = inspect(file, pattern);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot inspect {}: {}", file, error.what()));
  }
  print(stdout, json ? inspection_as_json(file, inspection)
                     : inspection_as_text(file, inspection, TextOptions{}.width));
  return 0;
}

}  // namespace flopstat
