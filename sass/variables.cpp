#include "sass/variables.hpp"

#include <algorithm>
#include <array>

#include "sass/instruction.hpp"
#include "sass/refusal.hpp"
#include "sass/relocations.hpp"

namespace flopstat::sass {
namespace {

bool is_never_written(std::string_view name) {
  constexpr std::array starts = {"$str", "__unnamed_", "__cudart_", "__const"};
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

bool is_half(const Relocation& relocation) {
  return relocation.type == Relocation::lower_half || relocation.type == Relocation::upper_half;
}

template <class Value>
void put(std::vector<std::byte>& contents, std::size_t offset, Value value) {
  slice(contents, offset, sizeof value);
  std::memcpy(&contents[offset], &value, sizeof value);
}

void fill_in(std::vector<std::byte>& contents, const Relocation& relocation, std::uint64_t address) {
  constexpr std::size_t immediate = 4;  // bytes into an instruction
  if (relocation.type == Relocation::address) {
    put(contents, relocation.offset, address + relocation.addend_in(contents));
    return;
  }
  if (!is_half(relocation) || relocation.offset % sizeof(Instruction) != 0 ||
      read<Instruction>(contents, relocation.offset).immediate() != 0)
    throw Refusal("finds a variable in an unknown way");
  address += static_cast<std::uint64_t>(relocation.addend.value_or(0));
  put(contents, relocation.offset + immediate,
      static_cast<std::uint32_t>(relocation.type == Relocation::upper_half ? address >> 32U : address));
}

// The copy's functions have other addresses, so none may get out. A function's return addresses do not.
bool stays_in_the_copy(const Relocation& relocation, const Symbol& function, std::size_t section) {
  return relocation.type == Relocation::callee ||
         (is_half(relocation) && function.entry.st_shndx == section && relocation.addend > 0);
}

class Sharing {
 public:
  Sharing(CubinExtract& extract, const Section& section, const AddressOf& address_of)
      : extract_(extract),
        module_(extract.module),
        section_(module_.index_of(section)),
        contents_(extract.keep(section)),
        address_of_(address_of) {}

  // True if it is left to the driver.
  bool resolve(const Relocation& relocation) {
    const Symbol& symbol = module_.symbols.at(relocation.symbol);
    // Bank 4 has those of the module's other kernels too.
    if (symbol.is_import()) return extract_.imports.contains(relocation.symbol);
    if (symbol.is_function()) {
      if (!stays_in_the_copy(relocation, symbol, section_)) throw Refusal("may take a function's address");
      return true;
    }
    if (const std::optional<std::uint64_t> address = original_of(relocation.symbol)) {
      fill_in(contents_, relocation, *address);
      return false;
    }
    keep_own(relocation.symbol);
    return true;
  }

 private:
  // The compiler's strings and tables have no name in the driver, and the copy may as well have its own.
  void keep_own(std::uint32_t variable) {
    if (extract_.variables.contains(variable)) return;
    const Elf64_Sym& entry = module_.symbols[variable].entry;
    if (!is_never_written(module_.symbols[variable].name) ||
        module_.sections.at(entry.st_shndx).name != ".nv.global.init")
      throw Refusal("may use a variable that the driver does not name");
    for (const Relocation& relocation : relocations_of(module_, entry.st_shndx)) {
      if (relocation.offset - entry.st_value < entry.st_size)
        throw Refusal("has addresses that the driver fills in");
    }
    extract_.keep_variable(variable);
  }

  // Local variables of several files can have one name, and the driver would give any of them.
  std::optional<std::uint64_t> original_of(std::uint32_t variable) {
    const auto [known, is_new] = addresses_.try_emplace(variable);
    const Symbol& symbol = module_.symbols[variable];
    const bool is_local = ELF64_ST_BIND(symbol.entry.st_info) == STB_LOCAL;
    if (is_new && (!is_local || std::ranges::count(module_.symbols, symbol.name, &Symbol::name) == 1))
      known->second = address_of_(std::string(symbol.name));
    return known->second;
  }

  CubinExtract& extract_;
  const ElfFile& module_;
  std::size_t section_;
  std::vector<std::byte>& contents_;
  const AddressOf& address_of_;
  std::map<std::uint32_t, std::optional<std::uint64_t>> addresses_;
};

}  // namespace

void share_variables(CubinExtract& extract, const Section& section, const AddressOf& address_of) {
  Sharing sharing(extract, section, address_of);
  for (const Section* list : relocation_lists(extract.module, extract.module.index_of(section))) {
    if (list->contents.empty()) continue;
    std::vector<Relocation> left;
    for (const Relocation& relocation : read_relocations(*list)) {
      if (sharing.resolve(relocation)) left.push_back(relocation);
    }
    extract.keep(*list) = write_relocations(left);
  }
}

std::vector<std::string> keep_constants(CubinExtract& extract) {
  const Section& bank = extract.module.named(".nv.constant3");
  extract.keep(bank);
  std::vector<std::string> names;
  for (const Symbol& symbol : extract.module.symbols) {
    if (symbol.entry.st_shndx == extract.module.index_of(bank) && symbol.entry.st_size > 0)
      names.emplace_back(symbol.name);
  }
  return names;
}

}  // namespace flopstat::sass
