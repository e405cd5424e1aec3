#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "commands/child_process.hpp"
#include "commands/options.hpp"
#include "common/lines.hpp"
#include "common/settings.hpp"
#include "common/symbols.hpp"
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

// A text's lines. A pipe may never end, so what it gives is limited.
class Lines {
 public:
  explicit Lines(const fs::path& file) : input_(file) {
    if (!input_) throw std::runtime_error(std::generic_category().message(errno));
    if (!fs::is_regular_file(file)) room_ = limit_mib << 20U;
    if (input_.peek() == 0)
      throw std::runtime_error("it starts with a zero byte, so is neither PTX nor a binary");
  }

  bool next(std::string& line) {
    if (!read_line(input_, line, limit_mib)) return false;
    if (line.size() >= room_)
      throw std::runtime_error(
          fmt::format("a pipe may give up to {} MiB; save the text as a file", limit_mib));
    room_ -= line.size() + 1;
    return true;
  }

 private:
  static constexpr std::size_t limit_mib = 256;  // PTX has all the values of a table on one line

  std::ifstream input_;
  std::size_t room_ = SIZE_MAX;
};

template <class Reader>
Reader read_text(Lines& lines, std::string& line) {
  Reader reader;
  reader.read_line(line);
  while (lines.next(line)) reader.read_line(line);
  return reader;
}

Inspection read_file(const fs::path& file) {
  if (fs::is_directory(file)) throw std::runtime_error("it is a folder; give a PTX file or a binary");
  Lines lines(file);
  std::string line;
  if (!lines.next(line)) throw std::runtime_error("it is empty");
  if (starts_binary(line)) {
    if (!fs::is_regular_file(file)) throw std::runtime_error("cuobjdump cannot read a binary from a pipe");
    return read_binary(file);
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
  while (trimmed(line).empty() && lines.next(line)) {
  }
  if (DumpReader::starts_with(line)) return read_text<DumpReader>(lines, line).finish();
  Inspection inspection;
  read_text<PtxReader>(lines, line).finish(inspection);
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
      "needs no GPU. FILE is PTX, saved output of cuobjdump, or a binary, which needs\n"
      "cuobjdump. Loops make these counts differ from what executes. For example:\n"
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
