#include "commands/open_mpi.hpp"

#include <algorithm>

#include "flopstat/settings.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

constexpr const char* list_variable = "OMPI_MCA_mca_base_env_list";

// Up to version 4, mpirun is a link to orterun. MPICH's is a link to mpiexec.hydra, and takes no -x.
bool is_open_mpi(const fs::path& program) {
  const fs::path real = fs::canonical(program);
  return real.stem() == "orterun" || real.stem() == "prterun" ||
         (real.stem() == "mpirun" && fs::exists(real.parent_path() / "ompi_info"));
}

std::string with_names(std::string list, const Variables& variables) {
  const std::string_view chosen = environment("OMPI_MCA_mca_base_env_list_delimiter");
  for (const auto& [name, value] : variables) list.append(chosen.empty() ? ";" : chosen).append(name);
  return list;
}

}  // namespace

Arguments forward_through_open_mpi(const fs::path& program, const Arguments& command, Variables& variables) {
  if (!is_open_mpi(program)) return command;
  // It refuses -x beside a list, so the user's list is made longer.
  Arguments words = command;
  if (const auto option = std::ranges::find(words, "mca_base_env_list"); words.end() - option > 1) {
    option[1] = with_names(option[1], variables);
    return words;
  }
  if (const std::string_view list = environment(list_variable); !list.empty()) {
    const std::string longer = with_names(std::string(list), variables);
    variables[list_variable] = longer;
    return words;
  }
  words.clear();
  for (const std::string& word : command) {
    words.push_back(word);
    if (words.size() > 1 && word != ":") continue;  // each program after a colon has options of its own
    for (const auto& [name, value] : variables) words.insert(words.end(), {"-x", name});
  }
  return words;
}

}  // namespace flopstat
