#include "inspect/dump_reader.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "common/typed_text.hpp"
#include "inspect/instructions.hpp"

namespace flopstat {
namespace {

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text = trimmed(text.substr(word.size()));
  return word;
}

std::optional<std::uint64_t> hexadecimal_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  std::uint64_t value = 0;
  const std::errc error =
      std::from_chars(text.data() + prefix.size(), std::to_address(text.end()), value, 16).ec;
  return error == std::errc{} ? std::optional(value) : std::nullopt;
}

// "/*01a0*/  @!P0 FFMA R1, R2, R3, R4 ;  /* 0x... */"
void count_line(std::string_view line, std::uint64_t address, StaticCounts& counts) {
  line = trimmed(line.substr(0, line.find(';')));
  take_word(line);
  const std::string_view predicate = line.starts_with('@') ? take_word(line) : "";
  const Mnemonic mnemonic(take_word(line));
  // Neither runs: padding that is never true, and the branch to itself that follows each function.
  if (predicate == "@!PT" || predicate == "@!UPT") return;
  if (mnemonic.base() == "BRA" && predicate.empty() && hexadecimal_after("0x", line) == address) return;
  count_sass_instruction(mnemonic, !predicate.empty(), line, counts);
}

bool starts_section(std::string_view line) {
  return line.starts_with("Fatbin ") || line.starts_with("member ");
}

}  // namespace

bool DumpReader::starts_with(std::string_view line) {
  return starts_section(trimmed(line)) || trimmed(line).starts_with("code for ");
}

void DumpReader::read_line(std::string_view line) {
  line = trimmed(line);
  if (starts_section(line)) {
    end_section();
    in_ptx_section_ = line.starts_with("Fatbin ptx");
  } else if (!in_ptx_section_) {
    read_sass_line(line);
  } else {
    if (!ptx_ && line.starts_with(".version")) ptx_.emplace();
    if (ptx_) ptx_->read_line(line);
  }
}

void DumpReader::read_sass_line(std::string_view line) {
  const auto last_word = [&] { return line.substr(line.find_last_of(" \t") + 1); };
  if (const std::optional<std::uint64_t> address = hexadecimal_after("/*", line)) {
    if (!functions_.empty()) count_line(line, *address, functions_.back().counts);
  } else if (line.starts_with("code for ")) {
    architecture_ = last_word();
  } else if (line.starts_with("Function : ")) {
    add_kernel(functions_, {std::string(last_word())});
  } else if (line == "symbols:") {
    has_symbols_ = true;
  } else if (line.starts_with("STT_FUNC") && line.find("STO_ENTRY") != std::string_view::npos) {
    const auto kernel = std::ranges::find(functions_, last_word(), &StaticKernel::symbol);
    if (kernel != functions_.end()) add_kernel(inspection_[{architecture_, Language::sass}], *kernel);
  }
}

void DumpReader::end_section() {
  if (!functions_.empty() && !has_symbols_) {
    throw std::runtime_error(
        "its machine code lacks the symbols that say which functions are kernels; give the binary itself, or "
        "all the output of "
        "cuobjdump -sass -ptx -symbols");
  }
  if (ptx_) ptx_->finish(inspection_);
  has_symbols_ = false;
  ptx_.reset();
  functions_.clear();
}

Inspection DumpReader::finish() && {
  end_section();
  return std::move(inspection_);
}

}  // namespace flopstat
