#include "common/launcher.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "common/settings.hpp"

namespace flopstat {
namespace {

struct Launcher {
  const char* rank;
  const char* ranks;
  std::vector<const char*> job;
};

// A batch script has SLURM_NTASKS too, though it runs once.
const char* slurm_size_variable() {
  const bool batch_script = !environment("SLURM_JOB_ID").empty() && environment("SLURM_STEP_ID").empty();
  return batch_script || !environment("SLURM_STEP_NUM_TASKS").empty() ? "SLURM_STEP_NUM_TASKS"
                                                                      : "SLURM_NTASKS";
}

// The innermost first: srun can start mpirun, and either can start torchrun.
std::vector<Launcher> launchers() {
  return {{"RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}},
          {"OMPI_COMM_WORLD_RANK",
           "OMPI_COMM_WORLD_SIZE",
           {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_hnp_uri"}},
          {"PMI_RANK", "PMI_SIZE", {"PMI_JOBID", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}},
          {"SLURM_PROCID", slurm_size_variable(), {"SLURM_JOB_ID", "SLURM_STEP_ID"}}};
}

std::optional<std::int64_t> number_in(const char* variable) {
  const std::string_view text = environment(variable);
  std::int64_t value = 0;
  const auto result = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
  return result.ec == std::errc{} ? std::optional(value) : std::nullopt;
}

// A scheduler's numbers are kept, since the user knows the job by them.
std::string job_in(const std::vector<const char*>& variables) {
  std::string job;
  for (const char* variable : variables) {
    if (const std::string_view part = environment(variable); !part.empty())
      job.append(job.empty() ? "" : ".").append(part);
  }
  constexpr std::size_t longest_kept = 24;
  if (job.size() <= longest_kept && job.find_first_not_of("0123456789.") == std::string::npos) return job;
  return std::to_string(static_cast<std::uint32_t>(std::hash<std::string>{}(job)));
}

}  // namespace

Placement placement_from_environment() {
  Placement placement;
  for (const Launcher& launcher : launchers()) {
    const std::optional<std::int64_t> rank = number_in(launcher.rank);
    if (!placement.rank) placement.rank = rank;
    if (!placement.ranks) placement.ranks = number_in(launcher.ranks);
    if (rank && placement.job.empty()) placement.job = job_in(launcher.job);
  }
  return placement;
}

bool is_rank_variable(std::string_view name) {
  return std::ranges::any_of(launchers(), [&](const Launcher& launcher) { return name == launcher.rank; });
}

}  // namespace flopstat
