#include "common/profile_folder.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <functional>
#include <system_error>

#include "common/field_reader.hpp"
#include "common/json.hpp"
#include "common/lines.hpp"
#include "common/profile_schema.hpp"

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

bool is_taken(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(fs::symlink_status(path, unreadable));
}

bool is_like(const fs::path& entry, const char* pattern) {
  return fnmatch(pattern, entry.filename().c_str(), FNM_EXTMATCH | FNM_PERIOD) == 0;
}

// A copy that the user keeps outlives --force, and must not be summed with the next job.
bool is_of_the_job(const fs::path& file) {
  if (is_like(file, process_names)) return true;
  const std::optional<ProcessHeading> heading = heading_of(file);
  if (!heading) return is_like(file, "process-*");  // a damaged one, for the report to name
  const std::string job = job_of(file.parent_path());
  return job.empty() || heading->job == job;
}

// The last link's target need not exist.
fs::path behind_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

void replace_by_draft(const fs::path& path, std::string_view contents, fs::perms permissions) {
  const fs::path draft = path.string() + "." + new_job_id() + ".tmp";
  std::error_code error = write_file(draft, "we", contents);
  if (!error && permissions != fs::perms::unknown) fs::permissions(draft, permissions, error);
  if (!error) fs::rename(draft, path, error);
  if (!error) return;
  std::error_code ignored;
  fs::remove(draft, ignored);
  fail(error, "write", path);
}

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

fs::path first_free(const fs::path& path) {
  for (int attempt = 1;; ++attempt) {
    if (!is_taken(numbered(path, attempt))) return numbered(path, attempt);
  }
}

bool make_folder(const fs::path& folder) {
  std::error_code error;
  const bool made = fs::create_directories(folder, error);
  if (error) fail(error, "create the folder", folder);
  return made;
}

bool create_job_file(const fs::path& folder, const std::string& job) {
  // Exclusive creation decides between two jobs that start together.
  const std::error_code error = write_file(folder / job_file, "wxe", to_text({{"job", job}}));
  if (error == std::errc::file_exists) return false;
  if (!error) return true;
  std::error_code ignored;
  fs::remove(folder / job_file, ignored);
  fail(error, "write in", folder);
}

std::string job_of(const fs::path& folder) {
  try {
    std::string job;
    read_json(folder / job_file, [&](FieldReader& stored) { stored.field("job", job); });
    return job;
  } catch (const std::exception&) {
    return "";
  }
}

fs::path new_process_name(const std::vector<fs::path>& folders) {
  for (int attempt = 1;; ++attempt) {
    fs::path name = numbered(host_prefix() + std::to_string(getpid()), attempt).concat(process_suffix);
    if (std::ranges::none_of(folders, [&](const fs::path& folder) { return is_taken(folder / name); }))
      return name;
  }
}

std::vector<fs::path> entries_like(const fs::path& folder, const std::string& pattern) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (is_like(entry.path(), pattern.c_str())) files.push_back(entry.path());
  }
  if (error) fail(error, "read the folder", folder);
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> process_files(const fs::path& folder) {
  std::vector<fs::path> files = entries_like(folder, "*" + std::string(process_suffix));
  std::erase_if(files, std::not_fn(is_of_the_job));
  return files;
}

std::vector<fs::path> process_files_of_this_host(const fs::path& folder) {
  std::vector<fs::path> files = process_files(folder);
  const std::string prefix = host_prefix();
  std::erase_if(files, [&](const fs::path& file) { return !file.filename().string().starts_with(prefix); });
  return files;
}

std::optional<ProcessHeading> heading_of(const fs::path& file) {
  try {
    if (!fs::is_regular_file(file)) return std::nullopt;
    constexpr std::size_t longest_mib = 16;  // well over the longest command line
    std::ifstream input(file);
    std::string text;
    read_line(input, text, longest_mib);
    JsonParser parser;
    FieldReader line(parser.parse(text));
    ProcessRecord process;
    heading_fields(line, process);
    return ProcessHeading{process.job, process.host, !process.complete, process.started + process.seconds};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void replace_file(const fs::path& path, std::string_view contents) {
  replace_by_draft(path, contents, fs::perms::unknown);
}

void replace_users_file(const fs::path& path, std::string_view contents) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) fail(error, "write", path);  // such as a loop of links
  if (!fs::is_other(status)) {
    replace_by_draft(behind_links(path), contents, status.permissions());
    return;
  }
  error = write_file(path, "we", contents);
  if (error) fail(error, "write", path);
}

}  // namespace flopstat
