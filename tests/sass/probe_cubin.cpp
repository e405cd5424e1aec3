// usage: probe_cubin CUBIN FOLDER [all]
// Writes each kernel's probed copy into the folder, and prints as JSON what the decoder and the patcher saw.
// With `all`, the copies count integer and special-function instructions too.
#include <filesystem>
#include <iostream>
#include <map>

#include "common/json.hpp"
#include "sass/code_survey.hpp"
#include "sass/flop_counts.hpp"
#include "sass/line_table.hpp"
#include "sass/probed_kernel.hpp"
#include "sass/refusal.hpp"
#include "tests/sass/cubin_file.hpp"

namespace {

using namespace flopstat;
using namespace flopstat::sass;

void add_decoding(Json& view, Bytes text, const Architecture& architecture) {
  const std::vector<Instruction> code = decode(text);
  Json increments = Json::array();
  for (const Instruction& instruction : code) {
    const std::optional<Increment> increment = increment_of(instruction, architecture.number);
    increments.push_back(increment ? Json(std::array<Json, 2>{name(increment->counter), increment->amount})
                                   : Json());
  }
  view["increments"] = increments;
  const CodeSurvey found = survey(code, architecture);
  view["written_uniform_pairs"] = found.written_uniform_pairs.to_ulong();
  view["constant_banks"] = found.constant_banks.to_ulong();
}

// For each instruction, its file and line and then those of its callers.
Json lines_of(const LineTable& table) {
  Json lines = Json::array();
  for (std::size_t row : table.row_of) {
    Json frames = Json::array();
    for (; row != LineTable::none; row = table.rows[row].inlined_at)
      frames.push_back(std::array<Json, 2>{table.files[table.rows[row].file].path, table.rows[row].line});
    lines.push_back(frames);
  }
  return lines;
}

Json blocks_of(const SourceMap& map) {
  Json blocks = Json::array();
  for (const SourceMap::Block& block : map.blocks) {
    Json terms = Json::array();
    for (const SourceTerm& term : block) {
      terms.push_back(std::array<Json, 4>{term.line == 0 ? "" : map.files[term.file].path, term.line,
                                          name(term.counter), term.amount});
    }
    blocks.push_back(terms);
  }
  return blocks;
}

void add_copy(Json& view, const ProbedKernel& probed, const std::filesystem::path& path) {
  Json counters = Json::array();
  for (const Counter counter : probed.counters) counters.push_back(name(counter));
  view["counters"] = counters;
  view["takes_registers"] = probed.takes_registers;
  view["argument_bytes"] = probed.argument_bytes;
  if (probed.source) view["blocks"] = blocks_of(*probed.source);
  if (probed.cubin.empty()) return;
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(probed.cubin.data()), std::ssize(probed.cubin));
  view["copy"] = path.string();
}

Json probe_all(const ElfFile& module, const std::filesystem::path& folder, ProbeOptions options) {
  std::map<std::string, Json> views;
  for (const Symbol& symbol : module.symbols) {
    if (!symbol.is_kernel()) continue;
    Json& view = views[std::string(symbol.name)];
    view["lines"] = lines_of(LineTable::read_from(module, symbol.entry.st_shndx));
    try {
      add_decoding(view, module.sections.at(symbol.entry.st_shndx).contents,
                   Architecture::of(module.architecture()));
      add_copy(view, make_probed_kernel(module, symbol.name, made_up_address, options),
               folder / (std::to_string(views.size()) + ".cubin"));
    } catch (const Refusal& refusal) {
      view["refusal"] = refusal.what();
    }
  }
  return views;
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3 && count != 4) throw std::invalid_argument("usage: probe_cubin CUBIN FOLDER [all]");
  const std::vector<std::byte> image = read_file(words[1]);
  std::cout << to_text(
      probe_all(ElfFile::read_from(image), words[2], {.with_other_instructions = count == 4}));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
