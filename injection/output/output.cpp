#include "output/output.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <system_error>
#include <utility>
#include <vector>

#include "common/profile_folder.hpp"
#include "common/settings.hpp"
#include "host/environment.hpp"
#include "host/manners.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

bool is_under_run() { return !environment(variable::job).empty() && !environment(variable::output).empty(); }

Claim claim_for_this_process(const Placement& placement) {
  if (is_under_run()) {
    const fs::path folder = environment(variable::output);
    return {folder, std::string(environment(variable::job)), FolderLock(folder)};
  }
  const HarmlessWrites harmless;
  const OutputName name = output_from_environment();
  const bool force = force_from_environment();
  if (std::optional<Claim> claim = claim_output(name, placement, force)) return *std::move(claim);
  const std::string wanted = (fs::absolute(name.folder) / "").parent_path();
  const bool shared = placement.is_one_of_many() && !name.is_personal;
  Claim beside = shared ? claim_first_free(wanted + "-ranks", placement)
                        : claim_first_free(wanted + "-" + std::to_string(getpid()), {});
  if (!shared || placement.rank == 0) {
    warn(wanted + (force ? " is in use by a job that is still running" : " holds another job's profile") +
         ", so this one goes to " + beside.folder.string() +
         (force ? "" : " (FLOPSTAT_FORCE=1 replaces it)"));
  }
  return beside;
}

// The paths are absolute, since the program may change directory.
std::vector<fs::path> files_for(const Claim& claim) {
  std::vector<fs::path> folders = folders_of_runs();
  std::erase(folders, claim.folder);
  folders.insert(folders.begin(), fs::absolute(claim.folder));
  const fs::path name = new_process_name(folders);
  for (fs::path& folder : folders) folder /= name;
  return folders;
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

std::vector<fs::file_time_type> last_touch(const std::vector<fs::path>& process_files) {
  std::error_code ignored;
  std::vector<fs::file_time_type> times;
  times.reserve(process_files.size());
  for (const fs::path& file : process_files)
    times.push_back(fs::last_write_time(file.parent_path() / job_file, ignored));
  return times;
}

}  // namespace

Output::Output(const Placement& placement)
    : claim_(claim_for_this_process(placement)),
      files_(files_for(claim_)),
      closing_command_(closing_command(claim_, files_.front())),
      touched_(last_touch(files_)) {
  if (!is_under_run()) drop_replaced_profile(claim_.folder);
}

// The viewer may be on another host, so its time is compared only with its own.
bool Output::is_watched() {
  constexpr int writes_for_a_touch = 3;
  const std::vector<fs::file_time_type> touched = last_touch(files_);
  watched_writes_ =
      std::exchange(touched_, touched) != touched ? writes_for_a_touch : std::max(watched_writes_ - 1, 0);
  return watched_writes_ > 0;
}

void Output::write(const Profile& profile) {
  const HarmlessWrites harmless;
  const std::string text = serialize(profile);
  for (const fs::path& file : files_) {
    try {
      replace_file(file, text);
    } catch (const std::system_error& error) {
      if (!warned_) warn(std::string(error.what()) + "; the profile keeps what was last written");
      warned_ = true;
    }
  }
}

void Output::report() const {
  if (!closing_command_.empty()) run_closing_command();
  claim_.lock.release();
}

void Output::run_closing_command() const {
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
         ". For the report, run: flopstat report " + files_.front().parent_path().string());
    return;
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace flopstat
