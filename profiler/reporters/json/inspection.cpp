#include "reporters/inspection.hpp"
#include "common/json.hpp"

namespace flopstat {
namespace {

Json describe(const StaticKernel& kernel) {
  Json instructions;
  for (const Operand operand : all_of<Operand>) {
    for (const Opcode opcode : all_of<Opcode>) {
      if (is_tensor(operand) == (opcode == Opcode::mma))
        instructions[name(operand)][name(opcode)] = kernel.counts.instructions[operand][opcode];
    }
  }
  return {{"name", kernel.name},
          {"symbol", kernel.symbol},
          {"instructions", instructions},
          {"branches", kernel.counts.branches},
          {"unfollowed_calls", kernel.counts.unfollowed_calls}};
}

}  // namespace

std::string inspection_as_json(const std::string& file, const Inspection& inspection) {
  Json kernels = Json::array();
  for (const auto& [target, members] : inspection) {
    for (const StaticKernel& kernel : members) {
      Json entry = describe(kernel);
      entry["architecture"] = target.architecture;
      entry["code"] = target.language == Language::ptx ? "ptx" : "sass";
      kernels.push_back(std::move(entry));
    }
  }
  return to_text({{"schema", 1}, {"file", file}, {"note", static_count_caveat}, {"kernels", kernels}}, 2);
}

}  // namespace flopstat
