// Wall time and busy time, for processes that may run together or in turn, and share GPUs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/profile.hpp"

namespace flopstat {

struct JobTime {
  double run_seconds = 0;       // while a process was measured, less pauses; the longest host's
  double paused_seconds = 0;    // in a window or not; the longest host's
  double busy_seconds = 0;      // summed over GPUs
  bool gpu_was_shared = false;  // by processes whose kernels must have overlapped
};

// The life of a process, or its window if it has one; or those of several that overlap.
struct Stretch {
  double started = 0;  // Unix time
  double seconds = 0;
  double paused_seconds = 0;  // the longest process's
  double busy_seconds = 0;    // summed
  std::size_t processes = 1;
};

// In which at least one of them lived.
double seconds_covered(const std::vector<Stretch>& lives);

// With at least one of the process's kernels running.
std::vector<double> busy_seconds_by_device(const Profile& profile);

class JobClock {
 public:
  void add(const Profile& profile);
  [[nodiscard]] JobTime total() const;

 private:
  // Each host has its own clock.
  std::map<std::string, std::vector<Stretch>> by_host_;
  std::map<std::string, std::vector<Stretch>> whole_lives_;  // by host
  std::map<std::string, std::vector<Stretch>> by_gpu_;
  double longest_busy_ = 0;  // of one process on one GPU
};

}  // namespace flopstat
