// The folder that holds one job's profile. Failures throw, with the path and the cause.
#pragma once

#include <filesystem>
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

// The first numbered path, followed by `suffix`, that does not exist.
std::filesystem::path first_free(const std::filesystem::path& path, std::string_view suffix = "");

// With its parents. False if it was there already.
bool make_folder(const std::filesystem::path& folder);

// Creates the folder and marks it as the job's. False if it holds another job's profile, which `force`
// removes.
bool claim_folder(const std::filesystem::path& folder, const std::string& job, bool force);

// The id under which the folder was claimed; empty if that cannot be read.
std::string job_of(const std::filesystem::path& folder);

// A free name for this process's file.
std::filesystem::path new_process_file(const std::filesystem::path& folder);

// All are sorted by name.
std::vector<std::filesystem::path> entries_named(const std::filesystem::path& folder, std::string_view prefix,
                                                 std::string_view suffix = "");
std::vector<std::filesystem::path> process_files(const std::filesystem::path& folder);
std::vector<std::filesystem::path> process_files_of_this_host(const std::filesystem::path& folder);

// A reader, or a kill, sees either the old file or the new one.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace flopstat
