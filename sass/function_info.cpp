#include "sass/function_info.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "sass/refusal.hpp"

namespace flopstat::sass {
namespace {

// By the numbers of cuobjdump's EIATTR names. These hold no symbol and no place in the code: limits on
// threads, registers, barriers and clusters, versions, and flags.
constexpr auto plain_attributes = std::to_array<std::uint8_t>(
    {0x04, 0x05, 0x10, 0x1b, 0x1e, 0x21, 0x26, 0x29, 0x2a, 0x2b, 0x2c, 0x30, 0x35, 0x36, 0x37, 0x38, 0x3d,
     0x3e, 0x3f, 0x41, 0x42, 0x4a, 0x4c, 0x50, 0x53, 0x54, 0x56, 0x5b, 0x5f, 0x62, 0x66, 0x6b, 0x6d});
// These list instructions, among other words.
constexpr auto placing_attributes = std::to_array<std::uint8_t>(
    {0x1d, 0x25, 0x27, 0x28, 0x2d, 0x2e, 0x31, 0x39, 0x40, 0x44, 0x47, 0x55, 0x59, 0x65});

void add_places(Places& places, std::span<const std::uint32_t> words) {
  for (const std::uint32_t word : words) {
    if (word % sizeof(Instruction) == 0) places.insert(word / sizeof(Instruction));
  }
}

}  // namespace

FunctionInfo FunctionInfo::read_from(Bytes section, const Architecture& architecture) {
  constexpr std::size_t most_arguments = 4096;
  FunctionInfo info{.attributes = read_attributes(section), .arguments_start = architecture.arguments_start};
  for (const auto& [format, kind, value, words] : info.attributes) {
    if (kind == Attribute::parameter) {
      const std::size_t ordinal = words.at(1) & 0xffffU;
      if (ordinal >= most_arguments) throw std::out_of_range("too many arguments");
      info.argument_offsets.resize(std::max(info.argument_offsets.size(), ordinal + 1));
      info.argument_offsets[ordinal] = words.at(1) >> 16U;
    } else if (kind == Attribute::parameter_bank) {
      if ((words.at(1) & 0xffffU) != info.arguments_start)
        throw Refusal("has its arguments in an unknown place");
      info.argument_bytes = words.at(1) >> 16U;
    } else if (kind == Attribute::imports) {
      info.imports = words;
    } else if (kind == Attribute::jump_tables) {
      add_places(info.jump_targets, words);
    } else if (kind == Attribute::system_calls) {
      add_places(info.system_calls, words);
    } else if (std::ranges::count(placing_attributes, kind) > 0) {
      add_places(info.pinned, words);
    } else if (kind != Attribute::exits && kind != Attribute::parameter_bytes &&
               std::ranges::count(plain_attributes, kind) == 0) {
      throw Refusal("has the unknown attribute " + std::to_string(kind));
    }
  }
  return info;
}

std::vector<std::byte> FunctionInfo::for_copy(std::span<const Instruction> code) const {
  std::vector<std::uint32_t> exits;
  for (std::uint32_t at = 0; at < code.size(); ++at) {
    if (code[at].opcode() == sass::exit) exits.push_back(at * sizeof(Instruction));
  }
  std::vector<Attribute> all = attributes;
  std::erase_if(all, [](const Attribute& each) {
    return each.kind == Attribute::exits || each.kind == Attribute::imports;
  });
  if (!imports.empty()) all.push_back({.kind = Attribute::imports, .words = imports});
  if (!exits.empty()) all.push_back({.kind = Attribute::exits, .words = exits});
  return write_attributes(all);
}

void FunctionInfo::add_pointer_argument(std::uint32_t bank_symbol) {
  constexpr std::uint32_t most_bytes = 4096;
  constexpr std::uint32_t pointer_in_a_bank = 0x0021f000;
  const std::uint32_t bytes = extra_argument_offset() + sizeof(std::uint64_t);
  if (bytes > most_bytes) throw Refusal("has no room for one more argument");
  std::erase_if(attributes, [](const Attribute& each) {
    return each.kind == Attribute::parameter_bytes || each.kind == Attribute::parameter_bank;
  });
  // The compiler lists the last argument first.
  const auto ordinal = static_cast<std::uint32_t>(argument_offsets.size());
  attributes.insert(std::ranges::find(attributes, Attribute::parameter, &Attribute::kind),
                    {.kind = Attribute::parameter,
                     .words = {0, ordinal | extra_argument_offset() << 16U, pointer_in_a_bank}});
  attributes.push_back(
      {Attribute::short_format, Attribute::parameter_bytes, static_cast<std::uint16_t>(bytes), {}});
  attributes.push_back(
      {.kind = Attribute::parameter_bank, .words = {bank_symbol, arguments_start | bytes << 16U}});
}

}  // namespace flopstat::sass
