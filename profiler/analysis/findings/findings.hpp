#pragma once

#include "analysis/findings/kernel_causes.hpp"
#include "analysis/findings/sequence_causes.hpp"
#include "analysis/findings/whereabouts.hpp"

namespace flopstat {

// Sums what each cause takes over a job's processes.
class FindingsMeter {
 public:
  void add(const JudgedWork& work, const DeviceRecord& device, const InCode& code);
  // For what lies between one process's kernels on one GPU.
  void add_sequence(const DeviceRecord& device, const GpuLoad& load, const Whereabouts& whereabouts);

  // Those that matter, the largest first.
  [[nodiscard]] std::vector<Bottleneck> ranked(const Report& report) const;

 private:
  // A size of misaligned calls.
  struct Suspect {
    Stake stake;
    std::map<std::string, double> seconds_by_label;
  };

  void name_the_size(Bottleneck& finding) const;

  std::map<std::pair<Cause, std::string>, Stake> in_kernels_;  // by cause and subject
  std::map<Cause, Stake> in_sequence_;
  std::map<std::int64_t, Suspect> suspects_;
};

}  // namespace flopstat
