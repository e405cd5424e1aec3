#include "commands/outer_runs.hpp"

#include "common/output_choice.hpp"
#include "common/profile_folder.hpp"
#include "common/settings.hpp"

namespace flopstat {

namespace fs = std::filesystem;

bool is_output_inherited() {
  const std::vector<fs::path> folders = folders_of_runs();
  return !folders.empty() && folders.back() == environment(variable::output);
}

// A shell or a server can keep the variables of a run whose profile is long gone.
std::vector<fs::path> folders_of_outer_runs() {
  std::vector<fs::path> folders = folders_of_runs();
  if (!folders.empty() && job_of(folders.back()) != environment(variable::job)) folders.clear();
  return folders;
}

bool is_in_counting_run() {
  std::error_code absent;
  return fs::exists(environment(variable::plan), absent);
}

}  // namespace flopstat
