// usage: probe_cubin CUBIN FOLDER
// Writes each kernel's probed copy into the folder, and prints as JSON what the decoder and the patcher saw.
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "sass/code_survey.hpp"
#include "sass/flop_counts.hpp"
#include "sass/probed_kernel.hpp"
#include "sass/refusal.hpp"
#include "tests/sass/cubin_file.hpp"

namespace {

using namespace flopstat;
using namespace flopstat::sass;
using nlohmann::json;

void add_decoding(json& view, Bytes text) {
  const std::vector<Instruction> code = decode(text);
  view["increments"] = json::array();
  for (const Instruction& instruction : code) {
    const std::optional<Increment> increment = increment_of(instruction);
    view["increments"].push_back(increment ? json{name(increment->counter), increment->amount} : json());
  }
  view["written_uniform_pairs"] = survey(code).written_uniform_pairs.to_ulong();
}

void add_copy(json& view, const ProbedKernel& probed, const std::filesystem::path& path) {
  view["counters"] = json::array();
  for (const Counter counter : probed.counters) view["counters"].push_back(name(counter));
  view["takes_registers"] = probed.takes_registers;
  view["argument_bytes"] = probed.argument_bytes;
  if (probed.cubin.empty()) return;
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(probed.cubin.data()), std::ssize(probed.cubin));
  view["copy"] = path;
}

json probe_all(const ElfFile& module, const std::filesystem::path& folder) {
  json views = json::object();
  for (const Symbol& symbol : module.symbols) {
    if (!symbol.is_kernel()) continue;
    json& view = views[std::string(symbol.name)];
    try {
      if (module.architecture() == hopper)
        add_decoding(view, module.sections.at(symbol.entry.st_shndx).contents);
      add_copy(view, make_probed_kernel(module, symbol.name, made_up_address),
               folder / (std::to_string(views.size()) + ".cubin"));
    } catch (const Refusal& refusal) {
      view["refusal"] = refusal.what();
    }
  }
  return views;
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) throw std::invalid_argument("usage: probe_cubin CUBIN FOLDER");
  const std::vector<std::byte> image = read_file(words[1]);
  std::cout << probe_all(ElfFile::read_from(image), words[2]) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
