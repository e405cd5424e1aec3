// The folder that holds one job's profile. Failures throw, with the path and the cause.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flopstat {

inline constexpr std::string_view job_file = "flopstat-job.json";
inline constexpr std::string_view peaks_file = "flopstat-peaks.json";
inline constexpr std::string_view gpu_peaks_prefix = "flopstat-peaks-";  // then a GPU's UUID
inline constexpr std::string_view roster_prefix = "flopstat-ranks-";     // then the job's id

// Removes a file or a whole folder when its scope ends.
class RemovedAtEnd {
 public:
  explicit RemovedAtEnd(std::filesystem::path path) : path_(std::move(path)) {}
  ~RemovedAtEnd();
  RemovedAtEnd(const RemovedAtEnd&) = delete;
  RemovedAtEnd& operator=(const RemovedAtEnd&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string host_name();

// Unique to this call.
std::string new_job_id();

// `path` for the first attempt, then `path`-2, `path`-3, ...
std::filesystem::path numbered(const std::filesystem::path& path, int attempt);

// The first numbered path that does not exist.
std::filesystem::path first_free(const std::filesystem::path& path);

// With its parents. False if it was there already.
bool make_folder(const std::filesystem::path& folder);

// Marks the folder as the job's. False if it has a job's file already.
bool create_job_file(const std::filesystem::path& folder, const std::string& job);

// The id under which the folder was claimed; empty if that cannot be read.
std::string job_of(const std::filesystem::path& folder);

// A name for this process's file that is free in all of `folders`.
std::filesystem::path new_process_name(const std::vector<std::filesystem::path>& folders);

// Patterns for the names that flopstat gives, in the syntax of ksh.
inline constexpr const char* process_names = "process-*-+([0-9]).flopstat.jsonl";
inline constexpr const char* gpu_peaks_names = "flopstat-peaks-GPU-+([0-9a-f-]).json";

// All are sorted by name. None has hidden files, which macOS and editors leave beside the real ones.
std::vector<std::filesystem::path> entries_like(const std::filesystem::path& folder,
                                                const std::string& pattern);
// A file that the user has named is one of these only if it is of the folder's job.
std::vector<std::filesystem::path> process_files(const std::filesystem::path& folder);
std::vector<std::filesystem::path> process_files_of_this_host(const std::filesystem::path& folder);

// What a process's file says of it in its first line.
struct ProcessHeading {
  std::string job;
  std::string host;
  bool running;
  double written;  // Unix time
};
// Nothing if it is not such a file.
std::optional<ProcessHeading> heading_of(const std::filesystem::path& file);

// A reader, or a kill, sees either the old file or the new one. A link is replaced, never followed: a profile
// from someone else could point anywhere.
void replace_file(const std::filesystem::path& path, std::string_view contents);

// The same for a path that the user gave: links are followed, the file keeps its permissions, and a device or
// a pipe is written to.
void replace_users_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace flopstat
