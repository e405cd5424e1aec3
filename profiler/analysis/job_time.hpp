// Wall time and busy time, for processes that may run together or in turn, and share GPUs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "flopstat/profile.hpp"

namespace flopstat {

struct JobTime {
  double run_seconds = 0;       // while a process had CUDA started, less pauses; the longest host's
  double paused_seconds = 0;    // the longest host's
  double busy_seconds = 0;      // summed over GPUs
  bool gpu_was_shared = false;  // by processes whose kernels must have overlapped
};

class JobClock {
 public:
  void add(const Profile& profile);
  [[nodiscard]] JobTime total() const;

  struct Life {
    double started;  // Unix time
    double seconds;
    double paused_seconds;
  };
  // One process's work on one GPU.
  struct Use {
    double started;
    double bin_seconds;
    std::vector<double> busy;
    double busy_seconds;
  };

 private:
  // Each host has its own clock.
  std::map<std::string, std::vector<Life>> lives_by_host_;
  std::map<std::pair<std::string, std::string>, std::vector<Use>> uses_by_gpu_;
};

}  // namespace flopstat
