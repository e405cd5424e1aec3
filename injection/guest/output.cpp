#include "guest/output.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <system_error>
#include <utility>
#include <vector>

#include "flopstat/profile_folder.hpp"
#include "flopstat/settings.hpp"
#include "guest/environment.hpp"
#include "guest/manners.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

bool is_under_run() { return !environment(variable::job).empty() && !environment(variable::output).empty(); }

Claim claim_for_this_process(const Placement& placement) {
  if (is_under_run()) return {environment(variable::output), std::string(environment(variable::job))};
  const HarmlessWrites harmless;
  const OutputName name = output_from_environment();
  if (std::optional<Claim> claim = claim_output(name, placement, force_from_environment()))
    return *std::move(claim);
  const std::string wanted = (fs::absolute(name.folder) / "").parent_path();
  const bool shared = placement.is_one_of_many() && !name.is_personal;
  Claim beside = shared ? claim_first_free(wanted + "-ranks", placement)
                        : claim_first_free(wanted + "-" + std::to_string(getpid()), {});
  if (!shared || placement.rank == 0) {
    warn(wanted + " holds another job's profile, so this one goes to " + beside.folder.string() +
         " (FLOPSTAT_FORCE=1 replaces it)");
  }
  return beside;
}

std::vector<std::string> closing_command(const Claim& claim, const fs::path& file) {
  const std::string reporter = this_library().parent_path().parent_path() / "bin" / "flopstat";
  if (const std::optional<Roster>& roster = claim.roster) {
    return {reporter,
            "report",
            std::string(as_rank),
            roster->folder,
            roster->job,
            std::to_string(roster->rank),
            std::to_string(roster->ranks)};
  }
  if (!is_under_run()) return {reporter, "report", "--measure-peaks", "--", file.parent_path()};
  const std::string_view reporting_host = environment(variable::host);
  if (reporting_host.empty() || reporting_host == host_name()) return {};
  return {reporter, "report", std::string(as_remote_process), file.parent_path()};
}

fs::file_time_type last_touch(const fs::path& process_file) {
  std::error_code ignored;
  return fs::last_write_time(process_file.parent_path() / job_file, ignored);
}

}  // namespace

// The path is absolute, since the program may change directory.
Output::Output(const Placement& placement)
    : claim_(claim_for_this_process(placement)),
      file_(new_process_file(fs::absolute(claim_.folder))),
      closing_command_(closing_command(claim_, file_)),
      touched_(last_touch(file_)) {}

// The viewer may be on another host, so its time is compared only with its own.
bool Output::is_watched() {
  constexpr int writes_for_a_touch = 3;
  const fs::file_time_type touched = last_touch(file_);
  watched_writes_ =
      std::exchange(touched_, touched) != touched ? writes_for_a_touch : std::max(watched_writes_ - 1, 0);
  return watched_writes_ > 0;
}

void Output::write(const Profile& profile) {
  const HarmlessWrites harmless;
  try {
    replace_file(file_, serialize(profile));
  } catch (const std::system_error& error) {
    if (!warned_) warn(std::string(error.what()) + "; the profile keeps what was last written");
    warned_ = true;
  }
}

void Output::report() const {
  if (closing_command_.empty()) return;
  // The report follows the program's output, which exit() has not yet flushed.
  static_cast<void>(std::fflush(stdout));

  std::vector<std::string> words = closing_command_;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    warn("cannot run " + words.front() + ": " + std::generic_category().message(error) +
         ". For the report, run: flopstat report " + file_.parent_path().string());
    return;
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace flopstat
