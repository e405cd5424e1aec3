#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

namespace flopstat {

// A command that leaves no profile either used no CUDA, or used it without the library. Only its running
// processes show which.
class CudaWatch {
 public:
  CudaWatch(std::filesystem::path library, std::filesystem::path folder)
      : library_(std::move(library)), folder_(std::move(folder)) {}

  // Looks at the command's processes. False once there is no need to look again.
  bool look(pid_t command) noexcept;

  // Why there is no profile, and what to do.
  [[nodiscard]] std::string explanation() const;

 private:
  void look_at(const std::filesystem::path& process);

  std::filesystem::path library_;
  std::filesystem::path folder_;
  bool library_seen_ = false;
  std::string unattached_;  // the name of a process that had the driver, and not our variable
};

// Empty if the injection library can be loaded on this machine.
std::string why_not_loadable(const std::filesystem::path& library);

}  // namespace flopstat
