// Taking a folder for a job, and replacing the profile that was there. Nothing here removes or moves an entry
// unless flopstat gave it its name.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "common/descriptor.hpp"

namespace flopstat {

// Shows that a job is running in a folder. Each of its processes holds one, and a kill releases it. It does
// nothing on a file system without locks.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);

  // Whether all the others have gone. If so, none can be taken until share().
  [[nodiscard]] bool make_exclusive() const;
  void share() const;
  // At the end, since a forked process that lives on would keep it.
  void release() const;

 private:
  Descriptor folder_;
};

// Creates the folder and marks it as the job's. Nothing if it holds another job's profile. `force` sets that
// profile aside instead, unless its job is still running.
std::optional<FolderLock> claim_folder(const std::filesystem::path& folder, const std::string& job,
                                       bool force);

// Undoes the claim of a job that wrote no process's file.
void give_up_folder(const std::filesystem::path& folder);

// The profile that was set aside stays until it is dropped, or restored in place of the new one.
bool has_replaced_profile(const std::filesystem::path& folder);
void drop_replaced_profile(const std::filesystem::path& folder);
void restore_replaced_profile(const std::filesystem::path& folder);

void remove_roster(const std::filesystem::path& roster);

}  // namespace flopstat
