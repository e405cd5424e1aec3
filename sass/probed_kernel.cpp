#include "sass/probed_kernel.hpp"

#include <algorithm>
#include <array>

#include "sass/call_tree.hpp"
#include "sass/patcher.hpp"
#include "sass/refusal.hpp"
#include "sass/relocations.hpp"
#include "sass/source_mapping.hpp"

namespace flopstat::sass {
namespace {

constexpr std::size_t bank_of_constants = 3;
constexpr std::size_t bank_of_addresses = 4;

template <class Test>
std::uint32_t find_symbol(const ElfFile& module, const Test& test) {
  const auto found = std::ranges::find_if(module.symbols, test);
  if (found == module.symbols.end()) throw std::out_of_range("a symbol is missing");
  return static_cast<std::uint32_t>(found - module.symbols.begin());
}

// The linker gives a kernel as many as any of its functions has.
unsigned registers_of(const ElfFile& module, std::uint32_t kernel) {
  for (const Attribute& attribute : read_attributes(module.named(".nv.info").contents)) {
    if (attribute.kind == Attribute::register_count && attribute.words.at(0) == kernel)
      return attribute.words.at(1);
  }
  throw std::out_of_range("the count of registers is missing");
}

// The driver's functions do none of the program's arithmetic, unless they launch kernels.
std::set<std::uint32_t> imports_of(const ElfFile& module, std::span<const Function> tree) {
  std::set<std::uint32_t> imports;
  for (const Function& function : tree)
    imports.insert(function.info.imports.begin(), function.info.imports.end());
  for (const std::uint32_t import : imports) {
    if (module.symbols.at(import).name.find("Launch") != std::string_view::npos)
      throw Refusal("launches kernels");
  }
  return imports;
}

// True if one of them returns.
bool calls_out(const ElfFile& module, const std::set<std::uint32_t>& imports) {
  bool returns = false;
  for (const std::uint32_t import : imports) {
    const std::string_view name = module.symbols.at(import).name;
    if (name != "__assertfail" && name != "vprintf") throw Refusal("calls " + std::string(name));
    returns |= name == "vprintf";
  }
  return returns;
}

// As if they were all in the kernel's section.
CodeSurvey survey_all(std::span<const Function> tree, const Architecture& architecture) {
  std::vector<Instruction> code;
  for (const Function& function : tree) code.insert(code.end(), function.code.begin(), function.code.end());
  return survey(code, architecture);
}

std::vector<SitedCode> with_sites(std::span<const Function> tree, unsigned architecture,
                                  ProbeOptions options) {
  std::vector<SitedCode> sited;
  for (const Function& each : tree) {
    sited.push_back(
        {each.code, find_sites({each.code, architecture, each.info.jump_targets, each.info.pinned,
                                options.with_other_instructions, sited.empty(), tree.size() > 1})});
  }
  return sited;
}

// Keeps what describes the module as a whole, and what belongs to the kernel and its functions.
void keep_sections(CubinExtract& extract, std::span<const Function> tree) {
  constexpr std::array of_module = {".shstrtab",  ".strtab",       ".symtab",        ".nv.info",
                                    ".nv.compat", ".nv.callgraph", ".nv.rel.action", ".nv.shared.reserved.0"};
  constexpr std::array of_function = {".nv.info.", ".nv.shared.", ".nv.constant0.", ".nv.constant2."};
  const std::span sections = extract.module.sections;
  std::set<std::size_t> texts;
  for (const Function& function : tree) texts.insert(extract.module.index_of(*function.text));
  extract.keep(sections.front());
  for (const Section& section : sections.subspan(1)) {
    const Elf64_Shdr& header = section.header;
    // From these the driver could make the code again, without its probes.
    if (section.name.starts_with(".nv.merc.") || section.name.starts_with(".nv.capmerc.")) continue;
    if (header.sh_type == SHT_NOTE || std::ranges::count(of_module, section.name) > 0) {
      extract.keep(section);
    } else if (!lists_relocations(section) && (header.sh_flags & SHF_EXECINSTR) == 0 &&
               texts.contains(header.sh_info)) {
      if (std::ranges::none_of(of_function,
                               [&](const char* start) { return section.name.starts_with(start); }))
        throw Refusal("has an unknown section");
      extract.keep(section);
    }
  }
}

void refuse_other_relocations(const CubinExtract& extract) {
  for (const Section& section : extract.module.sections) {
    if (lists_relocations(section) && section.header.sh_size > 0 &&
        extract.sections.contains(section.header.sh_info) && !extract.is_in_part(section.header.sh_info) &&
        !extract.sections.contains(extract.module.index_of(section))) {
      throw Refusal("has addresses that the driver fills in");
    }
  }
}

void keep_code(CubinExtract& extract, std::span<const Function> tree, const PatchedCode& patched,
               const Section& arguments, const AddressOf& address_of) {
  const ElfFile& module = extract.module;
  for (std::size_t index = 0; index < tree.size(); ++index) {
    const Function& function = tree[index];
    const Bytes code = std::as_bytes(std::span(patched.functions[index]));
    extract.keep(*function.text).assign(code.begin(), code.end());
    if (Architecture::of(module.architecture()).is_proven())
      share_variables(extract, *function.text, address_of);
    FunctionInfo info = function.info;
    if (function.symbol == extract.kernel) {
      info.add_pointer_argument(find_symbol(module, [&](const Symbol& each) {
        return each.entry.st_shndx == module.index_of(arguments) &&
               ELF64_ST_TYPE(each.entry.st_info) == STT_SECTION;
      }));
    }
    extract.keep(*function.attributes) = info.for_copy(patched.functions[index]);
  }
}

// A table that cannot be read costs the kernel its lines, and not its probes.
std::shared_ptr<const SourceMap> source_of(const ElfFile& module, std::span<const Function> tree,
                                           std::span<const SitedCode> sited) try {
  std::vector<LineTable> tables;
  for (const Function& function : tree)
    tables.push_back(LineTable::read_from(module, module.index_of(*function.text)));
  if (std::ranges::all_of(tables, [](const LineTable& table) { return table.rows.empty(); })) return nullptr;
  return std::make_shared<SourceMap>(map_to_source(sited, tables, module.architecture()));
} catch (const std::out_of_range&) {
  return nullptr;
}

ProbedKernel probe(const ElfFile& module, std::string_view symbol, const AddressOf& address_of,
                   ProbeOptions options) {
  const Architecture& architecture = Architecture::of(module.architecture());
  if (module.header.e_type != ET_EXEC) throw Refusal("is not linked");
  const std::string name(symbol);
  const std::uint32_t kernel =
      find_symbol(module, [&](const Symbol& each) { return each.is_kernel() && each.name == symbol; });
  const std::vector<Function> tree = call_tree(module, kernel, architecture);
  const FunctionInfo& info = tree.front().info;
  const CodeSurvey found = survey_all(tree, architecture);
  const std::set<std::uint32_t> imports = imports_of(module, tree);
  const std::vector<SitedCode> sited = with_sites(tree, architecture.number, options);
  ProbedKernel probed{
      .argument_offsets = info.argument_offsets,
      .argument_bytes = info.argument_bytes,
      .is_steered_by_memory = found.is_steered_by_memory || found.constant_banks[bank_of_constants],
      .counts_other_instructions = options.with_other_instructions};
  if (std::ranges::all_of(sited, [](const SitedCode& each) { return each.sites.counting.empty(); }))
    return probed;

  const Section& arguments = module.named(".nv.constant0." + name);
  if (arguments.contents.size() != info.arguments_start + info.argument_bytes)
    throw Refusal("keeps more than arguments in their bank");
  if ((found.constant_banks >> (bank_of_addresses + 1)).any() || found.constant_banks[1])
    throw Refusal("reads an unknown constant bank");
  // It would be that of the copy's, which the program could keep, and which goes stale.
  if (found.points_to_constants) throw Refusal("takes the address of a __constant__ variable");
  const unsigned pointer_offset = info.arguments_start + info.extra_argument_offset();
  const PatchedCode patched =
      add_probes({sited, architecture, found, registers_of(module, kernel), pointer_offset,
                  calls_out(module, imports), options.may_take_registers, options.with_other_instructions});

  CubinExtract extract{module, kernel, name + std::string(probed_suffix), {}, imports, patched.registers};
  keep_sections(extract, tree);
  keep_code(extract, tree, patched, arguments, address_of);
  extract.keep(arguments).resize(pointer_offset + sizeof(std::uint64_t));
  if (found.constant_banks[bank_of_constants]) probed.constants = keep_constants(extract);
  if (found.constant_banks[bank_of_addresses])
    share_variables(extract, module.named(".nv.constant4"), address_of);
  refuse_other_relocations(extract);
  probed.cubin = extract.write();
  probed.counters = patched.counters;
  probed.takes_registers = patched.takes_registers;
  probed.source = source_of(module, tree, sited);
  return probed;
}

}  // namespace

ProbedKernel make_probed_kernel(const ElfFile& module, std::string_view symbol, const AddressOf& address_of,
                                ProbeOptions options) {
  const ProbeOptions for_flops_alone{.may_take_registers = options.may_take_registers};
  if (!options.with_other_instructions || module.architecture() != hopper)
    return probe(module, symbol, address_of, for_flops_alone);
  try {
    return probe(module, symbol, address_of, options);
  } catch (const Refusal&) {
    return probe(module, symbol, address_of, for_flops_alone);
  }
}

}  // namespace flopstat::sass
