#include "sass/call_tree.hpp"

#include <algorithm>

#include "sass/refusal.hpp"
#include "sass/relocations.hpp"

namespace flopstat::sass {
namespace {

// Several files' local functions can have one name.
const Section& attributes_of(const ElfFile& module, std::size_t text) {
  const auto found = std::ranges::find_if(module.sections, [&](const Section& each) {
    return each.header.sh_info == text && each.name.starts_with(".nv.info.");
  });
  if (found == module.sections.end()) throw std::out_of_range("a function has no attributes");
  return *found;
}

Function read_function(const ElfFile& module, std::uint32_t symbol, const Architecture& architecture) {
  const Elf64_Sym& entry = module.symbols.at(symbol).entry;
  const Section& text = module.sections.at(entry.st_shndx);
  const Section& attributes = attributes_of(module, entry.st_shndx);
  if (entry.st_value != 0 || text.contents.size() < sizeof(Instruction))
    throw std::out_of_range("a function does not begin its section");
  FunctionInfo info = FunctionInfo::read_from(attributes.contents, architecture);
  // The linker can leave the old number of one that it has resolved.
  std::erase_if(info.imports,
                [&](std::uint32_t each) { return module.symbols.at(each).entry.st_shndx != SHN_UNDEF; });
  return {symbol, &text, &attributes, decode(text.contents), std::move(info)};
}

// Returns the symbols of those that are in the module.
std::set<std::uint32_t> follow_calls(const ElfFile& module, Function& function,
                                     const Architecture& architecture) {
  std::set<std::uint32_t> callees;
  Places known = function.info.system_calls;
  for (const Relocation& relocation : relocations_of(module, module.index_of(*function.text))) {
    const std::size_t at = relocation.offset / sizeof(Instruction);
    const Symbol& symbol = module.symbols.at(relocation.symbol);
    if (at == 0 && module.symbols[function.symbol].is_kernel()) throw Refusal("begins in an unknown way");
    function.info.pinned.insert(at);
    // The self-check has no such code.
    if (symbol.is_function() && !symbol.is_import() && !architecture.is_proven())
      throw Refusal("calls a function that was compiled apart");
    if (relocation.type != Relocation::callee) continue;
    if (symbol.is_kernel() || !symbol.is_function()) throw std::out_of_range("a call is not to a function");
    known.insert(at);
    if (!symbol.is_import()) {
      callees.insert(relocation.symbol);
    } else if (std::ranges::count(function.info.imports, relocation.symbol) == 0) {
      throw Refusal("calls " + std::string(symbol.name));
    }
  }
  for (std::size_t at = 0; const Instruction& each : function.code) {
    if (each.opcode() == call_abs ? !known.contains(at) : each.opcode() == call_rel && !each.has_immediate())
      throw Refusal("calls a function by pointer");
    ++at;
  }
  return callees;
}

}  // namespace

std::vector<Function> call_tree(const ElfFile& module, std::uint32_t kernel,
                                const Architecture& architecture) {
  constexpr std::size_t most_functions = 1024;
  std::vector<Function> tree = {read_function(module, kernel, architecture)};
  std::size_t bytes = 0;
  for (std::size_t next = 0; next < tree.size(); ++next) {
    bytes += tree[next].text->contents.size();
    if (bytes > module.image.size()) throw std::out_of_range("sections of code overlap");
    for (const std::uint32_t callee : follow_calls(module, tree[next], architecture)) {
      if (std::ranges::count(tree, callee, &Function::symbol) > 0) continue;
      if (tree.size() == most_functions) throw Refusal("calls too many functions");
      tree.push_back(read_function(module, callee, architecture));
    }
  }
  return tree;
}

}  // namespace flopstat::sass
