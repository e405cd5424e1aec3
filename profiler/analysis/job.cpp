#include "analysis/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "analysis/process_files.hpp"
#include "common/field_reader.hpp"
#include "common/field_writer.hpp"
#include "common/profile_folder.hpp"
#include "common/secrets.hpp"
#include "peaks/peaks_file.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

// What `flopstat run` adds to the job's file.
void ending_fields(auto& io, auto& command, auto& ending, auto& counting_runs) {
  io.field("command", command);
  io.field("exit_status", ending.exit_status);
  io.field("signal", ending.signal);
  io.added("counting_runs", counting_runs);
}

// False if the job has not ended.
bool read_ending(Job& job, const fs::path& file) {
  std::optional<std::vector<std::string>> command;
  read_json(file,
            [&](FieldReader& stored) { ending_fields(stored, command, job.ending, job.counting_runs); });
  if (command) job.command = without_secrets(*command);
  return command.has_value();
}

void read_more_peaks(Job& job, const fs::path& file) {
  for (DevicePeaks& more : read_peaks(file)) {
    if (std::ranges::count(job.peaks, more.uuid, &DevicePeaks::uuid) == 0)
      job.peaks.push_back(std::move(more));
  }
}

}  // namespace

fs::path folder_of_profile(const fs::path& path) {
  if (std::error_code unreadable; !fs::is_regular_file(path, unreadable)) return path;
  fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const std::string name = path.filename();
  if ((name.starts_with("flopstat-") && name.ends_with(".json")) ||
      std::ranges::count(process_files(folder), path.filename(), &fs::path::filename) > 0)
    return folder;
  throw std::runtime_error(path.string() + " is no file of a profile; give the profile's folder");
}

Job load_job(const fs::path& path, Hosts hosts) {
  const fs::path folder = folder_of_profile(path);
  ProcessFiles files =
      survey(hosts == Hosts::all ? process_files(folder) : process_files_of_this_host(folder));
  if (files.distinct.empty()) throw std::runtime_error(folder.string() + " holds no flopstat profile");
  Job job;
  job.folder = folder;
  job.files = std::move(files.distinct);
  job.on_shared_gpus = std::move(files.on_shared_gpus);

  const auto read_if_present = [&](const fs::path& file, const auto& read) {
    try {
      if (fs::exists(file)) read(job, file);
    } catch (const std::exception&) {
      job.notes.push_back(fmt::format("Left out: {} is damaged.", file.string()));
    }
  };
  read_if_present(folder / job_file, read_ending);
  read_if_present(folder / peaks_file, read_more_peaks);
  for (const fs::path& file : entries_like(folder, gpu_peaks_names)) read_if_present(file, read_more_peaks);
  return job;
}

std::optional<Ending> stored_ending(const fs::path& folder) {
  Job job;
  return read_ending(job, folder / job_file) ? std::optional(job.ending) : std::nullopt;
}

void store_ending(const fs::path& folder, const std::string& job, const std::vector<std::string>& command,
                  Ending ending, const std::vector<double>& counting_runs) {
  FieldWriter stored;
  stored.field("job", job);
  const std::vector<std::string> masked = without_secrets(command);
  ending_fields(stored, masked, ending, counting_runs);
  replace_file(folder / job_file, stored.text());
}

}  // namespace flopstat
