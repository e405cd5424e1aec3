#include "common/folder_claim.hpp"

#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <thread>

#include "common/profile_folder.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view replaced_folder = "flopstat-replaced";

// Empty if the folder has gone: several ranks may be removing it.
std::vector<fs::path> entries_if_any(const fs::path& folder, const std::string& pattern) {
  try {
    return fs::is_symlink(folder) ? std::vector<fs::path>() : entries_like(folder, pattern);
  } catch (const std::system_error&) {
    return {};
  }
}

std::string profile_names() {
  return "@(" + std::string(process_names) + "|" + gpu_peaks_names + "|" + std::string(peaks_file) + "|" +
         std::string(job_file) + ")";
}

// unlink leaves a folder, and rmdir leaves anything but an empty one.
void remove_each(const std::vector<fs::path>& entries, int (*remove)(const char*)) {
  for (const fs::path& entry : entries) remove(entry.c_str());
}

void remove_profile(const fs::path& folder) {
  remove_each(entries_if_any(folder, profile_names() + "?(.+([0-9])-+([0-9]).tmp)"), unlink);
}

void move_profile(const fs::path& from, const fs::path& to) {
  for (const fs::path& file : entries_like(from, profile_names())) {
    if (!fs::is_directory(file)) fs::rename(file, to / file.filename());
  }
}

// What a killed job leaves beside its profile.
void remove_scratch(const fs::path& folder) {
  remove_each(entries_like(folder, profile_names() + ".+([0-9])-+([0-9]).tmp"), unlink);
  remove_each(entries_like(folder, "flopstat-peaks-GPU-+([0-9a-f-]).measuring"), rmdir);
  for (const fs::path& run : entries_like(folder, "flopstat-counting?(-+([0-9]))")) {
    // A profile that the user has given this name has a job's file.
    if (entries_if_any(run, "plan.json").empty() || fs::exists(run / job_file)) continue;
    remove_profile(run);
    unlink((run / "plan.json").c_str());
    rmdir(run.c_str());
  }
  for (const fs::path& roster :
       entries_like(folder, std::string(roster_prefix) + "*([0-9.])x+([0-9])?(-ended)"))
    remove_roster(roster);
}

// A network file system may keep a folder's lock to one host. A running process writes every 2 s.
bool is_written_from_elsewhere(const fs::path& folder) {
  constexpr double silence = 10;
  const double now =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  return std::ranges::any_of(entries_like(folder, process_names), [&](const fs::path& file) {
    const std::optional<ProcessHeading> process = heading_of(file);
    return process && process->running && process->host != host_name() &&
           std::abs(now - process->written) < silence;
  });
}

void set_profile_aside(const fs::path& folder) {
  // A job that was killed before it wrote leaves nothing to keep, but for what it had set aside itself.
  if (entries_like(folder, process_names).empty()) {
    unlink((folder / job_file).c_str());
    return;
  }
  drop_replaced_profile(folder);
  if (fs::is_symlink(folder / replaced_folder))
    throw std::runtime_error((folder / replaced_folder).string() + " is a link; rename it");
  make_folder(folder / replaced_folder);
  move_profile(folder, folder / replaced_folder);
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder)
    : folder_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  share();
}

bool FolderLock::make_exclusive() const {
  // The processes of a job that has just been killed take a moment to go.
  for (int tries = 0; tries < 10; ++tries, std::this_thread::sleep_for(25ms)) {
    if (flock(folder_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
  }
  return false;
}

void FolderLock::share() const { flock(folder_.get(), LOCK_SH | LOCK_NB); }

void FolderLock::release() const { flock(folder_.get(), LOCK_UN); }

std::optional<FolderLock> claim_folder(const fs::path& folder, const std::string& job, bool force) {
  make_folder(folder);
  FolderLock lock(folder);
  if (!force) {
    if (!process_files(folder).empty() || !create_job_file(folder, job)) return std::nullopt;
    return lock;
  }
  if (!lock.make_exclusive() || is_written_from_elsewhere(folder)) return std::nullopt;
  set_profile_aside(folder);
  try {
    if (!create_job_file(folder, job)) return std::nullopt;
  } catch (const std::system_error&) {
    if (has_replaced_profile(folder)) restore_replaced_profile(folder);
    throw;
  }
  lock.share();
  // Last, since other ranks come in as soon as the old roster lacks them.
  remove_scratch(folder);
  return lock;
}

void give_up_folder(const fs::path& folder) {
  remove_scratch(folder);
  fs::remove(folder / job_file);
}

bool has_replaced_profile(const fs::path& folder) {
  return !entries_if_any(folder / replaced_folder, process_names).empty();
}

void drop_replaced_profile(const fs::path& folder) {
  remove_profile(folder / replaced_folder);
  rmdir((folder / replaced_folder).c_str());
}

void restore_replaced_profile(const fs::path& folder) {
  remove_scratch(folder);
  remove_each(entries_like(folder, profile_names()), unlink);
  move_profile(folder / replaced_folder, folder);
  rmdir((folder / replaced_folder).c_str());
}

void remove_roster(const fs::path& roster) {
  remove_each(entries_if_any(roster, "@(left|failed|ended|reported)-+([0-9])"), rmdir);
  remove_each(entries_if_any(roster, "joined-+([0-9])"), rmdir);
  rmdir(roster.c_str());
}

}  // namespace flopstat
