#include "commands/open_mpi.hpp"

#include <algorithm>
#include <cstdio>
#include <memory>

#include "reporters/words.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

// Up to version 4, mpirun is a link to orterun. MPICH's is a link to mpiexec.hydra, and takes no -x.
bool is_open_mpi(const fs::path& program) {
  const fs::path real = fs::canonical(program);
  return real.stem() == "orterun" || real.stem() == "prterun" ||
         (real.stem() == "mpirun" && fs::exists(real.parent_path() / "ompi_info"));
}

// The list of variables that the environment and Open MPI's own files tell it to forward.
struct Forwarded {
  std::string list;
  std::string delimiter;
};

Forwarded ask_ompi_info(const fs::path& program) {
  const std::string tool = fs::canonical(program).parent_path() / "ompi_info";
  const std::string command =
      shell_words({&tool, 1}) + " --param mca base --level 9 --parsable 2>/dev/null </dev/null";
  // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): its one variable word is quoted
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> answer(popen(command.c_str(), "re"), pclose);
  std::string text;
  for (int next = 0; answer && (next = std::fgetc(answer.get())) != EOF;) text += static_cast<char>(next);
  const auto value_of = [&](const std::string& parameter, const std::string& otherwise) {
    const std::string key = ":" + parameter + ":value:";
    const std::size_t found = text.find(key);
    if (found == std::string::npos) return otherwise;
    const std::string value = text.substr(found + key.size(), text.find('\n', found) - found - key.size());
    return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;  // quoted if it has a colon
  };
  return {value_of("mca_base_env_list", ""), value_of("mca_base_env_list_delimiter", ";")};
}

}  // namespace

Arguments forward_through_open_mpi(const fs::path& program, const Arguments& command, Variables& variables) {
  if (!is_open_mpi(program)) return command;
  // It refuses -x beside a list, so the user's list is made longer.
  const Forwarded forwarded = ask_ompi_info(program);
  std::string more;
  for (const auto& [name, value] : variables) more += forwarded.delimiter + name;
  Arguments words = command;
  if (const auto option = std::ranges::find(words, "mca_base_env_list"); words.end() - option > 1) {
    option[1] += more;
    return words;
  }
  if (!forwarded.list.empty()) {
    variables["OMPI_MCA_mca_base_env_list"] = forwarded.list + more;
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
