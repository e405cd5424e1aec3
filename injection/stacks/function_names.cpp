#include "stacks/function_names.hpp"

#include <elf.h>

#include <algorithm>
#include <fstream>

#include "stacks/library_code.hpp"

namespace flopstat {
namespace {

using Wanted = std::map<std::uintptr_t, std::string*>;

// Fewer, or none, if the file ends first. A mapping would crash the program if its file were rebuilt.
template <class Entry>
std::vector<Entry> read(std::ifstream& file, std::uint64_t offset, std::size_t count) {
  std::vector<Entry> entries(count);
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(entries.data()), static_cast<std::streamsize>(count * sizeof(Entry)));
  entries.resize(static_cast<std::size_t>(file.gcount()) / sizeof(Entry));
  return entries;
}

void read_table(std::ifstream& file, const Elf64_Shdr& table, const Elf64_Shdr& strings,
                const Wanted& wanted) {
  constexpr std::size_t chunk = 4096;
  constexpr std::size_t longest_name = 2048;
  const std::size_t count = table.sh_size / sizeof(Elf64_Sym);
  for (std::size_t first = 0; first < count; first += chunk) {
    const auto symbols =
        read<Elf64_Sym>(file, table.sh_offset + (first * sizeof(Elf64_Sym)), std::min(chunk, count - first));
    if (symbols.empty()) return;
    for (const Elf64_Sym& symbol : symbols) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      for (auto each = wanted.lower_bound(symbol.st_value);
           each != wanted.end() && each->first - symbol.st_value < symbol.st_size; ++each) {
        const auto name = read<char>(file, strings.sh_offset + symbol.st_name, longest_name);
        each->second->assign(name.begin(), std::ranges::find(name, '\0'));
      }
    }
  }
}

void read_names(const std::string& path, const Wanted& wanted) {
  std::ifstream file(path.empty() ? "/proc/self/exe" : path, std::ios::binary);
  const auto header = read<Elf64_Ehdr>(file, 0, 1);
  if (header.empty()) return;
  const auto sections = read<Elf64_Shdr>(file, header.front().e_shoff, header.front().e_shnum);
  auto table = std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
  // PyTorch's operators are all in the smaller table.
  if (table == sections.end() || holds_torch_operators(path))
    table = std::ranges::find(sections, SHT_DYNSYM, &Elf64_Shdr::sh_type);
  if (table != sections.end() && table->sh_link < sections.size())
    read_table(file, *table, sections[table->sh_link], wanted);
}

}  // namespace

void FunctionNames::learn(const std::set<CodeAddress>& addresses) {
  std::map<std::string, Wanted> by_file;
  for (const CodeAddress& address : addresses) {
    if (const auto [entry, is_new] = names_.try_emplace(address); is_new)
      by_file[address.file][address.offset] = &entry->second;
  }
  for (const auto& [path, wanted] : by_file) read_names(path, wanted);
}

}  // namespace flopstat
