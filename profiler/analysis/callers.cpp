#include "analysis/callers.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <ranges>

#include "common/symbols.hpp"

namespace flopstat {

// A command such as vllm is a script of a few lines, which pip puts in bin.
bool is_installed(const std::string& file) {
  const std::filesystem::path path(file);
  return file.find("-packages/") != std::string::npos ||
         (path.parent_path().filename() == "bin" && !path.has_extension());
}

// The symbols differ if it is static.
bool is_host_function(const FrameRecord& frame, const std::string& kernel) {
  return frame.file.empty() && !kernel.empty() && demangle(frame.function) == demangle(kernel);
}

const FrameRecord* users_frame(const StackRecord& stack, std::span<const FrameRecord> frames,
                               const std::string& kernel) {
  const FrameRecord* innermost = nullptr;
  for (const std::size_t index : std::views::reverse(stack.frames)) {
    const FrameRecord& frame = frames[index];
    if (is_host_function(frame, kernel)) continue;
    if (!is_installed(frame.file)) return &frame;
    if (innermost == nullptr) innermost = &frame;
  }
  return innermost;
}

std::string label(const FrameRecord& frame) {
  if (!frame.file.empty())
    return fmt::format("{}:{}", std::filesystem::path(frame.file).filename().string(), frame.line);
  // The compiler names the copies and parts that it makes of a function so: solve.isra.0, main._omp_fn.1.
  const bool is_symbol = !frame.function.starts_with('(');
  return is_symbol ? without_parameters(demangle(frame.function.substr(0, frame.function.find('.'))))
                   : frame.function;
}

std::string module_label(const StackRecord& stack) {
  if (stack.model.empty()) return "";
  return (stack.module.empty() ? stack.model : stack.module) + (stack.is_compiled ? " (compiled)" : "");
}

}  // namespace flopstat
