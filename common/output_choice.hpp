// From what the user asked for to a folder that is this job's.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/launcher.hpp"
#include "common/roster.hpp"

namespace flopstat {

struct OutputName {
  std::filesystem::path folder;  // empty for the default
  bool is_personal = false;      // no other rank can have the same
};

// Fills in ~, %p, %h and %q{VARIABLE}. Throws std::invalid_argument.
OutputName parse_output(std::string_view typed);

struct Claim {
  std::filesystem::path folder;
  std::string job;
  FolderLock lock;
  std::optional<Roster> roster;  // if other ranks share the folder
};

// Nothing if the named folder holds another job's profile: see claim_folder.
std::optional<Claim> claim_output(const OutputName& name, const Placement& placement, bool force);

// Takes the first of `stem`, `stem`-2, `stem`-3, ... that holds no other job's profile.
Claim claim_first_free(const std::filesystem::path& stem, const Placement& placement);

// The folders of the `flopstat run`s that this process is inside, outermost first. It writes in them all.
std::vector<std::filesystem::path> folders_of_runs();
// As the value of variable::runs.
std::string runs_as_text(const std::vector<std::filesystem::path>& folders);

}  // namespace flopstat
