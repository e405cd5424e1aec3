// A job's processes, one at a time: there can be too many to hold at once.
#pragma once

#include <functional>

#include "analysis/hardware_limit.hpp"
#include "analysis/job.hpp"

namespace flopstat {

struct Process {
  explicit Process(Profile stored, bool on_shared_gpu = false);

  Profile profile;
  std::vector<WorkEstimate> estimates;
};

// Throws std::runtime_error, with the file and the cause.
Profile load_process(const std::filesystem::path& file);

// Reads on every core, and visits on this thread in the files' order. Returns what is wrong with each file
// that could not be read. Throws std::runtime_error if that is all of them.
std::vector<std::string> for_each_process(const Job& job, const std::function<void(const Process&)>& visit);

}  // namespace flopstat
