#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/given_flops.hpp"
#include "common/profile.hpp"
#include "common/settings.hpp"
#include "peaks/peaks.hpp"

namespace flopstat {

// How a command ended. Neither is known unless `flopstat run` ran it.
struct Ending {
  std::optional<int> exit_status;
  std::optional<int> signal;
  bool interrupted = false;  // flopstat was asked to stop meanwhile; not stored
};

// The launches that a report keeps.
struct Selected {
  std::optional<Pattern> kernel;
  std::optional<Pattern> range;
};

// A profile folder. See processes.hpp for what its processes did.
struct Job {
  std::filesystem::path folder;
  std::vector<std::string> command;  // empty unless `flopstat run` ran it
  Ending ending;
  std::vector<double> counting_runs;               // the seconds of each further run of --count exact
  std::vector<std::filesystem::path> files;        // one for each process
  std::set<std::filesystem::path> on_shared_gpus;  // of those
  std::vector<DevicePeaks> peaks;
  std::vector<GivenFlops> given;  // on the command line; not stored
  std::vector<std::string> notes;
  Selected selected;  // on the command line too
};

enum class Hosts : std::uint8_t { all, only_this };

// Any of a profile's files stands for its folder. Throws std::runtime_error for another file.
std::filesystem::path folder_of_profile(const std::filesystem::path& path);

// `path` is the folder or one of its files. A damaged file becomes a note. Throws std::runtime_error if there
// is no process's file.
Job load_job(const std::filesystem::path& path, Hosts hosts = Hosts::all);

std::optional<Ending> stored_ending(const std::filesystem::path& folder);

void store_ending(const std::filesystem::path& folder, const std::string& job,
                  const std::vector<std::string>& command, Ending ending,
                  const std::vector<double>& counting_runs = {});

}  // namespace flopstat
