#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/output_choice.hpp"
#include "common/profile.hpp"

namespace flopstat {

// Where this process's profile goes, and who reports it.
class Output {
 public:
  // Throws if there is no folder to write in.
  explicit Output(const Placement& placement);

  [[nodiscard]] const std::string& job() const { return claim_.job; }

  // A failure gives one warning, and leaves the last good file.
  void write(const Profile& profile);

  // True if a live view has lately touched the job's file. Call it once between writes.
  bool is_watched();

  // Runs the flopstat beside this library and waits for it, unless `flopstat run` is there to do its work.
  void report() const;

 private:
  void run_closing_command() const;

  Claim claim_;
  std::vector<std::filesystem::path> files_;  // in the claimed folder, then in those of the runs around it
  std::vector<std::string> closing_command_;  // empty for none
  bool warned_ = false;
  std::vector<std::filesystem::file_time_type> touched_;
  int watched_writes_ = 0;  // that are left
};

}  // namespace flopstat
