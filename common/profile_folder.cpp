#include "flopstat/profile_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>

#include "flopstat/json.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view process_suffix = ".flopstat.jsonl";

[[noreturn]] void fail(std::error_code error, const std::string& action, const fs::path& path) {
  throw std::system_error(error, "cannot " + action + " " + path.string());
}

std::error_code write_file(const fs::path& path, const char* mode, std::string_view contents) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return {errno, std::generic_category()};
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  if (std::fclose(file) != 0 || !written) return {errno, std::generic_category()};
  return {};
}

std::string host_prefix() { return "process-" + host_name() + "-"; }

}  // namespace

RemovedAtEnd::~RemovedAtEnd() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string new_job_id() {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return std::to_string(getpid()) + "-" + std::to_string(now);
}

fs::path numbered(const fs::path& path, int attempt) {
  return attempt == 1 ? path : fs::path(path.string() + "-" + std::to_string(attempt));
}

fs::path first_free(const fs::path& path, std::string_view suffix) {
  std::error_code unreadable;
  for (int attempt = 1;; ++attempt) {
    fs::path candidate = numbered(path, attempt).concat(suffix);
    if (!fs::exists(candidate, unreadable)) return candidate;
  }
}

bool make_folder(const fs::path& folder) {
  std::error_code error;
  const bool made = fs::create_directories(folder, error);
  if (error) fail(error, "create the folder", folder);
  return made;
}

bool claim_folder(const fs::path& folder, const std::string& job, bool force) {
  make_folder(folder);
  const std::vector<fs::path> earlier = process_files(folder);
  if (force) {
    for (const fs::path& file : earlier) fs::remove(file);
    for (const std::string_view prefix : {gpu_peaks_prefix, roster_prefix}) {
      for (const fs::path& entry : entries_named(folder, prefix)) fs::remove_all(entry);
    }
    fs::remove(folder / peaks_file);
    fs::remove(folder / job_file);
  } else if (!earlier.empty()) {
    return false;
  }
  // Exclusive creation decides between two jobs that start together.
  const std::error_code error = write_file(folder / job_file, "wxe", to_text({{"job", job}}));
  if (error == std::errc::file_exists) return false;
  if (error) fail(error, "write in", folder);
  return true;
}

std::string job_of(const fs::path& folder) {
  try {
    return read_json(folder / job_file).at("job");
  } catch (const std::exception&) {
    return "";
  }
}

fs::path new_process_file(const fs::path& folder) {
  return first_free(folder / (host_prefix() + std::to_string(getpid())), process_suffix);
}

std::vector<fs::path> entries_named(const fs::path& folder, std::string_view prefix,
                                    std::string_view suffix) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.ends_with(suffix)) files.push_back(entry.path());
  }
  if (error) fail(error, "read the folder", folder);
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> process_files(const fs::path& folder) {
  return entries_named(folder, "", process_suffix);
}

std::vector<fs::path> process_files_of_this_host(const fs::path& folder) {
  return entries_named(folder, host_prefix(), process_suffix);
}

void replace_file(const fs::path& path, std::string_view contents) {
  const fs::path draft = path.string() + "." + new_job_id() + ".tmp";
  std::error_code error = write_file(draft, "we", contents);
  if (!error) fs::rename(draft, path, error);
  if (!error) return;
  std::error_code ignored;
  fs::remove(draft, ignored);
  fail(error, "write", path);
}

}  // namespace flopstat
