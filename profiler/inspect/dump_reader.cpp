#include "inspect/dump_reader.hpp"

#include <algorithm>
#include <charconv>

#include "inspect/instructions.hpp"

namespace flopstat {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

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

}  // namespace

void DumpReader::read_line(std::string_view line) {
  if (line.starts_with("Fatbin ") || line.starts_with("member ")) {
    end_section();
    in_ptx_section_ = line.starts_with("Fatbin ptx");
  } else if (!in_ptx_section_) {
    read_sass_line(trimmed(line));
  } else {
    if (!ptx_ && trimmed(line).starts_with(".version")) ptx_.emplace();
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
    functions_.push_back({std::string(last_word())});
  } else if (line.starts_with("STT_FUNC") && line.find("STO_ENTRY") != std::string_view::npos) {
    const auto kernel = std::ranges::find(functions_, last_word(), &StaticKernel::symbol);
    if (kernel != functions_.end()) inspection_[{architecture_, Language::sass}].push_back(*kernel);
  }
}

void DumpReader::end_section() {
  if (ptx_) ptx_->finish(inspection_);
  ptx_.reset();
  functions_.clear();
}

Inspection DumpReader::finish() && {
  end_section();
  return std::move(inspection_);
}

}  // namespace flopstat
