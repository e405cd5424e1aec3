#include "sass/cubin.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "common/symbols.hpp"
#include "sass/arithmetic.hpp"
#include "sass/polling.hpp"

namespace flopstat {
namespace {

using sass::Bytes;
using sass::ElfFile;

struct Symbols {
  std::map<std::string_view, std::uint32_t> functions;  // with their indices, by which the others go
  std::set<std::uint32_t> kernels;
  std::set<std::uint32_t> outside_functions;
  std::set<std::uint32_t> communicating_functions;
  std::set<std::uint32_t> launching_functions;
  bool has_managed = false;
};

Symbols read_symbols(const ElfFile& elf) {
  Symbols symbols;
  for (std::uint32_t number = 0; number < elf.symbols.size(); ++number) {
    const sass::Symbol& symbol = elf.symbols[number];
    const std::string_view name = symbol.name;
    symbols.has_managed |= symbol.is_managed();
    if (!symbol.is_function()) continue;
    symbols.functions.emplace(name, number);
    if (symbol.is_kernel()) symbols.kernels.insert(number);
    if (name.starts_with("__cudaCDP2LaunchDevice") || name.starts_with("cudaLaunchDevice") ||
        name == "cudaGraphLaunch")
      symbols.launching_functions.insert(number);
    if (is_communication(name)) symbols.communicating_functions.insert(number);
    // A failed assertion ends the kernel, so it cannot print twice.
    if (symbol.is_import() && name != "__assertfail") symbols.outside_functions.insert(number);
  }
  return symbols;
}

bool imports_any(Bytes attributes, const std::set<std::uint32_t>& symbols) {
  return std::ranges::any_of(sass::read_attributes(attributes), [&](const sass::Attribute& attribute) {
    return attribute.kind == sass::Attribute::imports &&
           std::ranges::any_of(attribute.words,
                               [&](std::uint32_t symbol) { return symbols.contains(symbol); });
  });
}

void add_callers(Bytes call_graph, std::set<std::uint32_t>& functions) {
  for (bool grew = !functions.empty(); std::exchange(grew, false);) {
    for (std::size_t at = sizeof(sass::Call); at < call_graph.size(); at += sizeof(sass::Call)) {
      const auto call = sass::read<sass::Call>(call_graph, at);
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

Cubin read_cubin(const ElfFile& elf) {
  constexpr std::string_view text_prefix = ".text.";
  constexpr std::string_view info_prefix = ".nv.info.";
  Symbols symbols = read_symbols(elf);

  Functions functions;
  std::set<std::string_view> calling_out;
  Bytes call_graph;
  for (const auto& [name, header, contents] : elf.sections) {
    if (name.starts_with(text_prefix)) {
      if (const auto symbol = symbols.functions.find(name.substr(text_prefix.size()));
          symbol != symbols.functions.end()) {
        functions[symbol->second] = scan(contents, elf.architecture());
      }
    } else if (name.starts_with(info_prefix) && imports_any(contents, symbols.outside_functions)) {
      calling_out.insert(name.substr(info_prefix.size()));
    } else if (name == ".nv.callgraph") {
      call_graph = contents;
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
