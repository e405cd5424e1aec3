#include "sass/cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "common/symbols.hpp"
#include "sass/arithmetic.hpp"
#include "sass/polling.hpp"

namespace flopstat {
namespace {

using Bytes = std::span<const std::byte>;

// NVIDIA's flags in a symbol's st_other.
constexpr unsigned managed_flag = 0x04;
constexpr unsigned entry_flag = 0x10;

Bytes slice(Bytes bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw std::out_of_range("truncated cubin");
  return bytes.subspan(offset, size);
}

template <class T>
T read(Bytes bytes, std::size_t offset) {
  T value{};
  std::memcpy(&value, slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

class Elf {
 public:
  explicit Elf(Bytes image) : image_(image), header_(read<Elf64_Ehdr>(image, 0)) {
    if (std::memcmp(image.data(), ELFMAG, SELFMAG) != 0) throw std::out_of_range("not an ELF file");
  }

  [[nodiscard]] unsigned architecture() const {
    constexpr unsigned moved_in_abi = 8;
    return (header_.e_ident[EI_ABIVERSION] >= moved_in_abi ? header_.e_flags >> 8U : header_.e_flags) & 0xffU;
  }
  [[nodiscard]] std::size_t sections() const { return header_.e_shnum; }
  [[nodiscard]] Elf64_Shdr section(std::size_t index) const {
    return read<Elf64_Shdr>(image_, header_.e_shoff + (index * sizeof(Elf64_Shdr)));
  }
  [[nodiscard]] Bytes contents(const Elf64_Shdr& section) const {
    return slice(image_, section.sh_offset, section.sh_size);
  }
  [[nodiscard]] std::string_view name(const Elf64_Shdr& section) const {
    return string(header_.e_shstrndx, section.sh_name);
  }
  [[nodiscard]] std::string_view string(std::size_t table, std::size_t offset) const {
    const Bytes bytes = contents(section(table));
    const std::string_view rest =
        std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()).substr(offset);
    return {rest.begin(), std::ranges::find(rest, '\0')};
  }

 private:
  Bytes image_;
  Elf64_Ehdr header_;
};

struct Symbols {
  std::map<std::string_view, std::uint32_t> functions;  // with their indices, by which the others go
  std::set<std::uint32_t> kernels;
  std::set<std::uint32_t> outside_functions;
  std::set<std::uint32_t> communicating_functions;
  std::set<std::uint32_t> launching_functions;
  bool has_managed = false;
};

Symbols read_symbols(const Elf& elf) {
  Symbols symbols;
  for (std::size_t index = 0; index < elf.sections(); ++index) {
    const Elf64_Shdr section = elf.section(index);
    if (section.sh_type != SHT_SYMTAB) continue;
    const Bytes table = elf.contents(section);
    for (std::uint32_t number = 0; number < table.size() / sizeof(Elf64_Sym); ++number) {
      const auto symbol = read<Elf64_Sym>(table, number * sizeof(Elf64_Sym));
      const bool function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
      symbols.has_managed |= !function && (symbol.st_other & managed_flag) != 0;
      if (!function) continue;
      const std::string_view name = elf.string(section.sh_link, symbol.st_name);
      symbols.functions.emplace(name, number);
      if ((symbol.st_other & entry_flag) != 0) symbols.kernels.insert(number);
      if (name.starts_with("__cudaCDP2LaunchDevice") || name.starts_with("cudaLaunchDevice"))
        symbols.launching_functions.insert(number);
      if (is_communication(name)) symbols.communicating_functions.insert(number);
      // A failed assertion ends the kernel, so it cannot print twice.
      if (symbol.st_shndx == SHN_UNDEF && name != "__assertfail") symbols.outside_functions.insert(number);
    }
  }
  return symbols;
}

// A function's attributes are records of format, kind and size. One kind lists the symbols it imports.
bool imports_any(Bytes attributes, const std::set<std::uint32_t>& symbols) {
  struct Attribute {
    std::uint8_t format;
    std::uint8_t kind;
    std::uint16_t size;
  };
  constexpr std::uint8_t sized_format = 4;
  constexpr std::uint8_t imports_kind = 15;
  for (std::size_t at = 0; at < attributes.size();) {
    const auto attribute = read<Attribute>(attributes, at);
    at += sizeof attribute;
    if (attribute.format != sized_format) continue;
    for (std::size_t item = 0; attribute.kind == imports_kind && item < attribute.size; item += 4) {
      if (symbols.contains(read<std::uint32_t>(attributes, at + item))) return true;
    }
    at += attribute.size;
  }
  return false;
}

// The call graph is lists of pairs, each after a pair whose caller is 0. The first list has the direct calls.
void add_callers(Bytes call_graph, std::set<std::uint32_t>& functions) {
  struct Call {
    std::uint32_t caller;
    std::uint32_t callee;
  };
  for (bool grew = !functions.empty(); std::exchange(grew, false);) {
    for (std::size_t at = sizeof(Call); at < call_graph.size(); at += sizeof(Call)) {
      const auto call = read<Call>(call_graph, at);
      if (call.caller == 0) break;
      if (functions.contains(call.callee)) grew |= functions.insert(call.caller).second;
    }
  }
}

struct Function {
  CodeTraits traits;
  Polling polling;
};

using Functions = std::map<std::uint32_t, Function>;  // by their symbols' indices

Function scan(Bytes text, unsigned architecture) {
  if (!sass::is_known(architecture)) return {CodeTraits::unknown(), {}};
  const std::vector<sass::Instruction> code = sass::decode(text);
  Function function{scan_arithmetic(code, architecture), find_polling(code, architecture)};
  function.traits.repeats_grid_barrier = function.polling.repeats_grid_barrier;
  return function;
}

// A function that was compiled apart may be called in a loop, so all that reach its poll are taken to wait.
std::set<std::uint32_t> waiting_functions(const Functions& functions, const Symbols& symbols,
                                          Bytes call_graph) {
  std::set<std::uint32_t> waiting;
  for (const auto& [number, function] : functions) {
    if (function.polling.polls && !symbols.kernels.contains(number)) waiting.insert(number);
  }
  const bool callees_poll = !waiting.empty();
  for (const auto& [number, function] : functions) {
    if (function.polling.in_a_loop ||
        (callees_poll && (function.polling.calls_by_pointer || call_graph.empty())))
      waiting.insert(number);
  }
  add_callers(call_graph, waiting);
  return waiting;
}

}  // namespace

Cubin read_cubin(Bytes image) {
  constexpr std::string_view text_prefix = ".text.";
  constexpr std::string_view info_prefix = ".nv.info.";
  const Elf elf(image);
  Symbols symbols = read_symbols(elf);

  Functions functions;
  std::set<std::string_view> calling_out;
  Bytes call_graph;
  for (std::size_t index = 0; index < elf.sections(); ++index) {
    const Elf64_Shdr section = elf.section(index);
    const std::string_view name = elf.name(section);
    if (name.starts_with(text_prefix)) {
      if (const auto symbol = symbols.functions.find(name.substr(text_prefix.size()));
          symbol != symbols.functions.end()) {
        functions[symbol->second] = scan(elf.contents(section), elf.architecture());
      }
    } else if (name.starts_with(info_prefix) &&
               imports_any(elf.contents(section), symbols.outside_functions)) {
      calling_out.insert(name.substr(info_prefix.size()));
    } else if (name == ".nv.callgraph") {
      call_graph = elf.contents(section);
    }
  }
  add_callers(call_graph, symbols.communicating_functions);
  add_callers(call_graph, symbols.launching_functions);
  const std::set<std::uint32_t> waiting = waiting_functions(functions, symbols, call_graph);

  // Any kernel might call a function that was compiled apart, or an import whose caller is not named.
  CodeTraits shared{.calls_out = !symbols.outside_functions.empty() && calling_out.empty()};
  Cubin cubin{{}, symbols.has_managed};
  for (const auto& [name, number] : symbols.functions) {
    if (!functions.contains(number)) continue;
    CodeTraits traits = functions.at(number).traits;
    traits.calls_out |= calling_out.contains(name);
    if (symbols.kernels.contains(number)) {
      traits |= {.waits = waiting.contains(number),
                 .communicates = symbols.communicating_functions.contains(number),
                 .launches_kernels = symbols.launching_functions.contains(number)};
      cubin.kernels.push_back({name, traits});
    } else {
      shared |= traits;
    }
  }
  for (CubinKernel& kernel : cubin.kernels) kernel.traits |= shared;
  return cubin;
}

}  // namespace flopstat
