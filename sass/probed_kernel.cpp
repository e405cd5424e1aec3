#include "sass/probed_kernel.hpp"

#include <algorithm>
#include <array>

#include "sass/cubin_extract.hpp"
#include "sass/kernel_info.hpp"
#include "sass/patcher.hpp"
#include "sass/refusal.hpp"
#include "sass/source_mapping.hpp"

namespace flopstat::sass {
namespace {

constexpr std::size_t bank_of_constants = 3;
constexpr std::size_t bank_of_addresses = 4;

template <class Names>
bool starts_with_any(std::string_view name, const Names& starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

template <class Test>
std::uint32_t find_symbol(const ElfFile& module, const Test& test) {
  const auto found = std::ranges::find_if(module.symbols, test);
  if (found == module.symbols.end()) throw std::out_of_range("a symbol is missing");
  return static_cast<std::uint32_t>(found - module.symbols.begin());
}

const Section& section_named(const ElfFile& module, const std::string& name) {
  const Section* section = module.find(name);
  if (section == nullptr) throw std::out_of_range("a section is missing");
  return *section;
}

std::size_t index_of(const ElfFile& module, const Section& section) {
  return static_cast<std::size_t>(&section - module.sections.data());
}

unsigned registers_of(const ElfFile& module, std::uint32_t kernel) {
  for (const Attribute& attribute : read_attributes(section_named(module, ".nv.info").contents)) {
    if (attribute.kind == Attribute::register_count && attribute.words.at(0) == kernel)
      return attribute.words.at(1);
  }
  throw std::out_of_range("the count of registers is missing");
}

// The driver's functions do none of the program's arithmetic, unless they launch kernels.
void check_calls(const ElfFile& module, std::span<const Instruction> code, const KernelInfo& info) {
  for (std::size_t at = 0; at < code.size(); ++at) {
    const bool leaves = code[at].opcode() == call_abs
                            ? !info.system_calls.contains(at)
                            : code[at].opcode() == call_rel && !code[at].has_immediate();
    if (leaves) throw Refusal("calls a function by pointer, or one that was compiled apart");
  }
  for (const std::uint32_t import : info.imports) {
    if (module.symbols.at(import).name.find("Launch") != std::string_view::npos)
      throw Refusal("launches kernels");
  }
}

// True if one of its imports returns.
bool calls_out(const ElfFile& module, const KernelInfo& info) {
  bool returns = false;
  for (const std::uint32_t import : info.imports) {
    const std::string_view name = module.symbols.at(import).name;
    if (name != "__assertfail" && name != "vprintf") throw Refusal("calls " + std::string(name));
    returns |= name == "vprintf";
  }
  return returns;
}

// Keeps what describes the module as a whole, and what belongs to the kernel.
void keep_sections(CubinExtract& extract) {
  constexpr std::array of_module = {".shstrtab",  ".strtab",       ".symtab",        ".nv.info",
                                    ".nv.compat", ".nv.callgraph", ".nv.rel.action", ".nv.shared.reserved.0"};
  constexpr std::array of_kernel = {".nv.info.", ".nv.shared.", ".nv.constant0.", ".nv.constant2."};
  const std::span sections = extract.module.sections;
  const std::size_t text = extract.module.symbols[extract.kernel].entry.st_shndx;
  extract.keep(sections.front());
  extract.keep(extract.module.sections.at(text));
  for (const Section& section : sections.subspan(1)) {
    const Elf64_Shdr& header = section.header;
    const bool relocates = header.sh_type == SHT_RELA || header.sh_type == SHT_REL;
    // From these the driver could make the code again, without its probes.
    if (section.name.starts_with(".nv.merc.") || section.name.starts_with(".nv.capmerc.")) continue;
    if (header.sh_type == SHT_NOTE || std::ranges::count(of_module, section.name) > 0) {
      extract.keep(section);
    } else if (!relocates && (header.sh_flags & SHF_EXECINSTR) == 0 && header.sh_info == text) {
      if (!starts_with_any(section.name, of_kernel)) throw Refusal("has an unknown section");
      extract.keep(section);
    }
  }
}

void refuse_other_relocations(const CubinExtract& extract) {
  for (const Section& section : extract.module.sections) {
    const bool relocates = section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL;
    if (relocates && section.header.sh_size > 0 && extract.sections.contains(section.header.sh_info) &&
        !section.name.ends_with(".nv.constant4")) {
      throw Refusal("has addresses that the driver fills in");
    }
  }
}

// Code finds a __device__ variable through an address in bank 4. The copy's are set to the original's.
template <class Relocation>
void share_variables(CubinExtract& extract, const Section& list, const AddressOf& address_of) {
  constexpr unsigned absolute_address = 2;
  constexpr std::array never_written = {"$str", "__unnamed_", "__cudart_", "__const"};
  const ElfFile& module = extract.module;
  std::vector<std::byte>& bank = extract.keep(section_named(module, ".nv.constant4"));
  std::vector<Relocation> left;
  for (const Relocation& relocation : read_all<Relocation>(list.contents)) {
    const auto number = static_cast<std::uint32_t>(ELF64_R_SYM(relocation.r_info));
    const Symbol& symbol = module.symbols.at(number);
    if (symbol.is_function() && symbol.entry.st_shndx == SHN_UNDEF) {
      if (extract.imports.contains(number)) left.push_back(relocation);
    } else if (symbol.is_function() || ELF64_R_TYPE(relocation.r_info) != absolute_address) {
      throw Refusal("may take a function's address");
    } else if (std::optional<std::uint64_t> address = address_of(std::string(symbol.name))) {
      auto addend = read<std::int64_t>(bank, relocation.r_offset);
      if constexpr (requires { relocation.r_addend; }) addend = relocation.r_addend;
      *address += static_cast<std::uint64_t>(addend);
      std::memcpy(&bank[relocation.r_offset], &*address, sizeof *address);
    } else if (starts_with_any(symbol.name, never_written)) {
      extract.keep(module.sections.at(symbol.entry.st_shndx));
      left.push_back(relocation);
    } else {
      throw Refusal("may use a variable that the driver does not name");
    }
  }
  const Bytes bytes = std::as_bytes(std::span(left));
  extract.keep(list).assign(bytes.begin(), bytes.end());
}

void share_variables(CubinExtract& extract, const AddressOf& address_of) {
  const Section* with_addends = extract.module.find(".rela.nv.constant4");
  const Section* without = extract.module.find(".rel.nv.constant4");
  if (with_addends == nullptr && without == nullptr) throw std::out_of_range("a section is missing");
  if (with_addends != nullptr) share_variables<Elf64_Rela>(extract, *with_addends, address_of);
  if (without != nullptr) share_variables<Elf64_Rel>(extract, *without, address_of);
}

std::vector<std::string> keep_constants(CubinExtract& extract) {
  const Section& bank = section_named(extract.module, ".nv.constant3");
  extract.keep(bank);
  std::vector<std::string> names;
  for (const Symbol& symbol : extract.module.symbols) {
    if (symbol.entry.st_shndx == index_of(extract.module, bank) && symbol.entry.st_size > 0)
      names.emplace_back(symbol.name);
  }
  return names;
}

// A table that cannot be read costs the kernel its lines, and not its probes.
std::shared_ptr<const SourceMap> source_of(const ElfFile& module, const Section& text,
                                           std::span<const Instruction> code, const ProbeSites& sites) try {
  const LineTable table = LineTable::read_from(module, index_of(module, text));
  if (table.rows.empty()) return nullptr;
  return std::make_shared<SourceMap>(map_to_source(code, module.architecture(), sites, table));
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
  const Section& text = module.sections.at(module.symbols[kernel].entry.st_shndx);
  const Section& attributes = section_named(module, ".nv.info." + name);
  const std::vector<Instruction> code = decode(text.contents);
  const CodeSurvey found = survey(code, architecture);
  const KernelInfo info = KernelInfo::read_from(attributes.contents, architecture);
  check_calls(module, code, info);
  const ProbeSites sites = find_sites(
      {code, architecture.number, info.jump_targets, info.pinned, options.with_other_instructions});
  ProbedKernel probed{
      .argument_offsets = info.argument_offsets,
      .argument_bytes = info.argument_bytes,
      .is_steered_by_memory = found.is_steered_by_memory || found.constant_banks[bank_of_constants],
      .counts_other_instructions = options.with_other_instructions};
  if (sites.counting.empty()) return probed;

  const Section& arguments = section_named(module, ".nv.constant0." + name);
  if (arguments.contents.size() != info.arguments_start + info.argument_bytes)
    throw Refusal("keeps more than arguments in their bank");
  if ((found.constant_banks >> (bank_of_addresses + 1)).any() || found.constant_banks[1])
    throw Refusal("reads an unknown constant bank");
  const unsigned pointer_offset = info.arguments_start + info.extra_argument_offset();
  const PatchedCode patched =
      add_probes({code, architecture, found, sites, registers_of(module, kernel), pointer_offset,
                  calls_out(module, info), options.may_take_registers, options.with_other_instructions});

  CubinExtract extract{module,
                       kernel,
                       name + std::string(probed_suffix),
                       {},
                       {info.imports.begin(), info.imports.end()},
                       patched.registers};
  keep_sections(extract);
  if (found.constant_banks[bank_of_constants]) probed.constants = keep_constants(extract);
  if (found.constant_banks[bank_of_addresses]) share_variables(extract, address_of);
  refuse_other_relocations(extract);
  const Bytes new_code = std::as_bytes(std::span(patched.code));
  extract.keep(text).assign(new_code.begin(), new_code.end());
  extract.keep(arguments).resize(pointer_offset + sizeof(std::uint64_t));
  extract.keep(attributes) = info.for_copy(patched.code, find_symbol(module, [&](const Symbol& each) {
                                             return each.entry.st_shndx == index_of(module, arguments) &&
                                                    ELF64_ST_TYPE(each.entry.st_info) == STT_SECTION;
                                           }));
  probed.cubin = extract.write();
  probed.counters = patched.counters;
  probed.takes_registers = patched.takes_registers;
  probed.source = source_of(module, text, code, sites);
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
