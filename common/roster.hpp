#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "common/folder_claim.hpp"

namespace flopstat {

// How ranks that no flopstat started share one folder: the first claims it, and the last to end reports.
// They tell each other by making folders, the one step that is atomic on every network file system.
struct Roster {
  std::filesystem::path folder;
  std::string job;  // the launcher's id
  std::int64_t rank;
  std::int64_t ranks;

  // Nothing if the folder holds another job's profile: see claim_folder. A launcher can give two jobs one id,
  // so the profile is also another's if this rank has joined it before.
  [[nodiscard]] std::optional<FolderLock> join(bool force) const;
  // True for one rank alone, the first to ask about this event.
  [[nodiscard]] bool is_first(const std::string& event) const;
  // True for the one rank that is to report. It waits a little for ranks that have not yet joined.
  [[nodiscard]] bool leave() const;
};

}  // namespace flopstat
