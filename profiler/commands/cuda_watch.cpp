#include "commands/cuda_watch.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "common/profile_folder.hpp"
#include "common/settings.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

// Empty for a process that has ended, or is another user's.
std::string contents(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

// NVTX loads the library too. Only CUDA makes it start its thread.
bool has_helper_thread(const fs::path& process) {
  std::error_code gone;
  for (fs::directory_iterator thread(process / "task", gone), end; thread != end; thread.increment(gone)) {
    if (contents(thread->path() / "comm") == "flopstat\n") return true;
  }
  return false;
}

}  // namespace

bool CudaWatch::look(pid_t command) noexcept try {
  if (!process_files(folder_).empty()) return false;
  std::error_code gone;
  std::vector<std::string> processes = {std::to_string(command)};
  while (!processes.empty()) {
    const fs::path process = "/proc/" + processes.back();
    processes.pop_back();
    look_at(process);
    for (fs::directory_iterator thread(process / "task", gone), end; thread != end; thread.increment(gone)) {
      std::ifstream children(thread->path() / "children");
      for (std::string child; children >> child;) processes.push_back(child);
    }
  }
  return !library_seen_;
} catch (const std::exception&) {
  return false;  // the command would die with us
}

void CudaWatch::look_at(const fs::path& process) {
  if (contents(process / "comm") == "flopstat\n") return;  // its own kernels are never profiled
  const std::string maps = contents(process / "maps");
  if (!has(maps, "/libcuda.so")) return;
  library_seen_ |= has(maps, library_.filename()) && has_helper_thread(process);
  const std::string variables = contents(process / "environ");
  if (!variables.empty() && !has(variables, fmt::format("{}={}", variable::injection, library_.string())))
    std::getline(std::ifstream(process / "comm"), unattached_);
}

std::string CudaWatch::explanation() const {
  if (library_seen_) return "the library was loaded, but could not write in " + folder_.string();
  if (!unattached_.empty()) {
    return fmt::format(
        "the library was not loaded: '{}' used CUDA, but {} had been cleared or changed. Put flopstat after "
        "whatever did that",
        unattached_, variable::injection);
  }
  if (const std::string cause = why_not_loadable(library_); !cause.empty())
    return "the library cannot be loaded: " + cause;
  return "the command did not start CUDA. If it did so through sudo, ssh or a container, put flopstat after "
         "those";
}

std::string why_not_loadable(const fs::path& library) {
  return dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr ? "" : dlerror();
}

}  // namespace flopstat
