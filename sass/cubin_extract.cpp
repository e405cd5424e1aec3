#include "sass/cubin_extract.hpp"

#include <algorithm>
#include <deque>

#include "sass/relocations.hpp"

namespace flopstat::sass {
namespace {

using Numbers = std::map<std::size_t, std::uint32_t>;  // new by old

template <class T>
std::vector<std::byte> bytes_of(const std::vector<T>& values) {
  const Bytes bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

// Each of the module's attributes is about the function that its first word names.
std::vector<std::byte> module_attributes(Bytes section, const Numbers& symbols, const CubinExtract& extract) {
  std::vector<Attribute> kept;
  for (Attribute& attribute : read_attributes(section)) {
    if (!attribute.words.empty()) {
      if (!symbols.contains(attribute.words[0])) continue;
      if (attribute.kind == Attribute::register_count && attribute.words[0] == extract.kernel)
        attribute.words.at(1) = extract.registers;
      attribute.words[0] = symbols.at(attribute.words[0]);
    }
    kept.push_back(std::move(attribute));
  }
  return write_attributes(kept);
}

std::vector<std::byte> function_attributes(Bytes section, const Numbers& symbols) {
  std::vector<Attribute> attributes = read_attributes(section);
  for (Attribute& attribute : attributes) {
    if (attribute.kind == Attribute::parameter_bank)
      attribute.words.at(0) = symbols.at(attribute.words.at(0));
    if (attribute.kind != Attribute::imports) continue;
    for (std::uint32_t& symbol : attribute.words) symbol = symbols.at(symbol);
  }
  return write_attributes(attributes);
}

std::vector<std::byte> call_graph(Bytes section, const Numbers& symbols) {
  std::vector<Call> kept;
  int lists = 0;
  for (const Call& call : read_all<Call>(section)) {
    if (call.caller == 0) {
      ++lists;
      kept.push_back(call);
    } else if (lists == 1 && symbols.contains(call.caller)) {
      kept.push_back({symbols.at(call.caller), symbols.at(call.callee)});
    }
  }
  return bytes_of(kept);
}

std::vector<std::byte> relocations(const Section& list, const Numbers& symbols) {
  std::vector<Relocation> all = read_relocations(list);
  for (Relocation& each : all) each.symbol = symbols.at(each.symbol);
  return write_relocations(all);
}

std::vector<std::byte> renumbered(const Section& section, const Numbers& symbols,
                                  const CubinExtract& extract) {
  if (section.name == ".nv.info") return module_attributes(section.contents, symbols, extract);
  if (section.name.starts_with(".nv.info.")) return function_attributes(section.contents, symbols);
  if (section.name == ".nv.callgraph") return call_graph(section.contents, symbols);
  if (lists_relocations(section)) return relocations(section, symbols);
  return {section.contents.begin(), section.contents.end()};
}

void relink(Elf64_Shdr& header, const Numbers& sections, const Numbers& symbols, unsigned registers) {
  header.sh_link = sections.at(header.sh_link);
  if (header.sh_type == SHT_SYMTAB) {
    header.sh_info =
        static_cast<std::uint32_t>(std::distance(symbols.begin(), symbols.lower_bound(header.sh_info)));
  } else if ((header.sh_flags & SHF_EXECINSTR) != 0) {
    // Older compilers keep the count of registers in the top byte too.
    header.sh_info =
        symbols.at(header.sh_info & 0xffffffU) | (header.sh_info >> 24U != 0 ? registers << 24U : 0);
  } else {
    header.sh_info = sections.at(header.sh_info);
  }
}

bool is_kept(const CubinExtract& extract, std::uint32_t index) {
  const Symbol& symbol = extract.module.symbols[index];
  if (symbol.is_import()) return extract.imports.contains(index);
  if (ELF64_ST_TYPE(symbol.entry.st_info) != STT_SECTION && extract.is_in_part(symbol.entry.st_shndx))
    return extract.variables.contains(index);
  return extract.sections.contains(symbol.entry.st_shndx);
}

}  // namespace

std::vector<std::byte>& CubinExtract::keep(const Section& section) {
  return sections.try_emplace(module.index_of(section), section.contents.begin(), section.contents.end())
      .first->second;
}

void CubinExtract::keep_variable(std::uint32_t symbol) {
  constexpr std::size_t widest_load = 32;
  const Elf64_Sym& entry = module.symbols.at(symbol).entry;
  const Bytes value = slice(module.sections.at(entry.st_shndx).contents, entry.st_value, entry.st_size);
  std::vector<std::byte>& kept = sections[entry.st_shndx];
  if (kept.size() > module.image.size()) throw std::out_of_range("variables overlap");
  kept.resize(kept.size() + ((entry.st_value - kept.size()) % widest_load));
  variables[symbol] = kept.size();
  kept.insert(kept.end(), value.begin(), value.end());
}

bool CubinExtract::is_in_part(std::size_t section) const {
  return std::ranges::any_of(
      variables, [&](const auto& each) { return module.symbols[each.first].entry.st_shndx == section; });
}

std::vector<std::byte> CubinExtract::write() const {
  const Symbol& original = module.symbols.at(kernel);
  std::deque<std::string> names;
  const auto renamed = [&](std::string_view name) -> std::string_view {
    if (!name.ends_with(original.name)) return name;
    const std::string_view prefix = name.substr(0, name.size() - original.name.size());
    const bool is_its_section = prefix.size() > 1 && prefix.front() == '.' && prefix.back() == '.';
    return is_its_section ? names.emplace_back(std::string(prefix) + new_name) : name;
  };

  ElfFile file{.header = module.header};
  Numbers section_numbers;
  for (const auto& [index, contents] : sections) {
    section_numbers[index] = static_cast<std::uint32_t>(file.sections.size());
    const Section& section = module.sections.at(index);
    const bool is_kernels =
        index == original.entry.st_shndx || section.header.sh_info == original.entry.st_shndx;
    file.sections.push_back({is_kernels ? renamed(section.name) : section.name, section.header, contents});
  }
  file.header.e_shstrndx = static_cast<std::uint16_t>(section_numbers.at(module.header.e_shstrndx));

  Numbers symbol_numbers;
  for (std::uint32_t index = 0; index < module.symbols.size(); ++index) {
    if (!is_kept(*this, index)) continue;
    Symbol symbol = module.symbols[index];
    if (variables.contains(index)) symbol.entry.st_value = variables.at(index);
    if (symbol.is_function() && !symbol.is_import() && symbol.entry.st_value == 0)
      symbol.entry.st_size = sections.at(symbol.entry.st_shndx).size();
    symbol.entry.st_shndx = static_cast<std::uint16_t>(section_numbers.at(symbol.entry.st_shndx));
    if (index == kernel) symbol.name = new_name;
    if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_SECTION && !symbol.name.empty())
      symbol.name = file.sections[symbol.entry.st_shndx].name;
    symbol_numbers[index] = static_cast<std::uint32_t>(file.symbols.size());
    file.symbols.push_back(symbol);
  }

  std::deque<std::vector<std::byte>> contents;
  for (Section& section : file.sections) {
    section.contents = contents.emplace_back(renumbered(section, symbol_numbers, *this));
    relink(section.header, section_numbers, symbol_numbers, registers);
  }
  return file.write();
}

}  // namespace flopstat::sass
