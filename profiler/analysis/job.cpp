#include "analysis/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "analysis/process_files.hpp"
#include "common/json.hpp"
#include "common/profile_folder.hpp"
#include "common/secrets.hpp"
#include "peaks/peaks_file.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

void read_ending(Job& job, const fs::path& file) {
  const Json stored = read_json(file);
  if (!stored.contains("command")) return;
  job.command = without_secrets(stored["command"].get<std::vector<std::string>>());
  if (!stored.at("exit_status").is_null()) job.ending.exit_status = stored["exit_status"].get<int>();
  if (!stored.at("signal").is_null()) job.ending.signal = stored["signal"].get<int>();
  job.counting_runs = stored.value("counting_runs", std::vector<double>());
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

  const auto read_if_present = [&](const fs::path& file, void (*read)(Job&, const fs::path&)) {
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

bool has_ending(const fs::path& folder) { return read_json(folder / job_file).contains("command"); }

void store_ending(const fs::path& folder, const std::string& job, const std::vector<std::string>& command,
                  Ending ending, const std::vector<double>& counting_runs) {
  replace_file(folder / job_file, to_text({{"job", job},
                                           {"command", without_secrets(command)},
                                           {"exit_status", or_null(ending.exit_status)},
                                           {"signal", or_null(ending.signal)},
                                           {"counting_runs", counting_runs}}));
}

}  // namespace flopstat
