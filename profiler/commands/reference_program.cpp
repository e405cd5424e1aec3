#include "commands/reference_program.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "analysis/report_builder.hpp"
#include "commands/child_process.hpp"
#include "commands/peak_source.hpp"
#include "commands/probe_check.hpp"
#include "common/output_choice.hpp"
#include "common/probe_check.hpp"
#include "common/profile_folder.hpp"
#include "common/settings.hpp"
#include "validation/references.hpp"

namespace flopstat {

namespace fs = std::filesystem;

fs::path make_scratch_folder() {
  std::string path = fs::temp_directory_path() / "flopstat-validate-XXXXXX";
  if (mkdtemp(path.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot create " + path);
  return path;
}

Variables own_program_variables(const fs::path& folder) {
  Variables variables = {{variable::job, "validate"},
                         {variable::output, folder},
                         {variable::count, "sample"},
                         {variable::budget, "600"}};
  using namespace variable;
  for (const char* name :
       {host, runs, instructions, kernel, skip_kernel, range, launch_skip, devices, from_start})
    variables[name] = "";
  return variables;
}

void be_the_program(const Arguments& words) {
  setenv(variable::injection, injection_library().c_str(), 1);
  std::vector<Reference> references;
  for (std::size_t at = 3; at < words.size(); at += 2) {
    references.push_back({select(reference_cases(), {&words[at], 1}).front(), std::stoi(words.at(at + 1))});
  }
  const std::size_t device = std::stoul(words.at(1));
  const int runs = std::stoi(words.at(2));
  repeat_references(references, kernels::list_gpus().at(device), runs);
}

Report profile_references(std::span<const Reference> references, const kernels::Gpu& gpu, ReferenceRun how) {
  Arguments command = {"flopstat", "validate", std::string(as_program), std::to_string(gpu.ordinal),
                       std::to_string(how.runs)};
  for (const Reference& reference : references) {
    command.insert(command.end(), {reference.of->name, std::to_string(reference.rounds)});
  }
  const RemovedAtEnd folder(make_scratch_folder());
  kernels::release_gpu(gpu);
  Variables variables = own_program_variables(folder.path());
  variables[variable::replay] = how.replay;
  variables[variable::probes] = "off";
  if (how.by_probes) {
    variables[variable::probes] =
        wants_probes(gpu.compute_capability, environment(variable::probes)) ? "on" : "auto";
    variables[variable::counters] = "off";
    ensure_probe_check(variables);
  }
  const Ending ending = run_self(command, variables);
  if (ending.exit_status != 0) throw std::runtime_error("the reference program failed under the profiler");
  Job job = load_job(folder.path());
  if (how.with_peaks) attach_peaks(job);
  return make_report(job, Grouping::kernel);
}

std::vector<Figures> kernels_of(const Reference& reference, const Report& report) {
  const std::string resting = kernels::resting_symbol();
  std::vector<Figures> found;
  for (const Row& row : report.rows) {
    if (reference.symbol.empty() ? row.symbol != resting : row.symbol == reference.symbol)
      found.push_back(row.figures);
  }
  return found;
}

}  // namespace flopstat
