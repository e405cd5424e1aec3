#include "sass/relocations.hpp"

#include <algorithm>

namespace flopstat::sass {

bool lists_relocations(const Section& section) {
  return section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL;
}

std::vector<Relocation> read_relocations(const Section& list) {
  const bool has_addends = list.header.sh_type == SHT_RELA;
  const std::size_t size = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  std::vector<Relocation> all;
  for (std::size_t at = 0; at + size <= list.contents.size(); at += size) {
    const auto entry = read<Elf64_Rel>(list.contents, at);
    Relocation& added =
        all.emplace_back(entry.r_offset, ELF64_R_SYM(entry.r_info), ELF64_R_TYPE(entry.r_info));
    if (has_addends) added.addend = read<Elf64_Rela>(list.contents, at).r_addend;
  }
  return all;
}

std::vector<std::byte> write_relocations(std::span<const Relocation> relocations) {
  std::vector<std::byte> list;
  for (const Relocation& each : relocations) {
    const Elf64_Rela entry{each.offset, ELF64_R_INFO(each.symbol, each.type), each.addend.value_or(0)};
    const Bytes bytes = std::as_bytes(std::span(&entry, 1));
    std::ranges::copy(each.addend ? bytes : bytes.first(sizeof(Elf64_Rel)), std::back_inserter(list));
  }
  return list;
}

std::vector<const Section*> relocation_lists(const ElfFile& module, std::size_t section) {
  std::vector<const Section*> lists;
  for (const Section& each : module.sections) {
    if (lists_relocations(each) && each.header.sh_info == section) lists.push_back(&each);
  }
  if (lists.size() > 2) throw std::out_of_range("a section has too many lists of relocations");
  return lists;
}

std::vector<Relocation> relocations_of(const ElfFile& module, std::size_t section) {
  std::vector<Relocation> all;
  for (const Section* list : relocation_lists(module, section))
    std::ranges::copy(read_relocations(*list), std::back_inserter(all));
  return all;
}

}  // namespace flopstat::sass
