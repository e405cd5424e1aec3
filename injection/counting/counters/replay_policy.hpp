#pragma once

#include "common/settings.hpp"
#include "counting/counters/schedule.hpp"

namespace flopstat {

// A kernel launched once needs its count and its time from that launch, so first launches are replayed while
// it is safe and while they keep showing new work.
class ReplayPolicy {
 public:
  ReplayPolicy(ReplayMode mode, const Chip& chip, Gpu& gpu, CountedBatches& batches, const Budget& budget)
      : mode_(mode), chip_(chip), gpu_(gpu), batches_(batches), budget_(budget) {}

  // Begins a trial run, or opens a replay batch, if this launch should have one. `launches` counts all the
  // context's launches.
  Action decide(LaunchGroup& launch_group, std::uint64_t launches);
  // Call just after the trial run's launch. True if the launch is to be repeated, in the batch that is open.
  bool judge_trial(LaunchGroup& launch_group, bool succeeded);
  // Call once the replayed launch is in the stats.
  void replayed(LaunchGroup& launch_group);

  [[nodiscard]] bool has_trials() const { return mode_ == ReplayMode::automatic; }

 private:
  std::optional<SkipReason> skip_reason(const LaunchGroup& launch_group, std::uint64_t launches);
  std::optional<SkipReason> not_worth_it(const LaunchGroup& launch_group);
  CounterConfig config_for(const LaunchGroup& launch_group);

  ReplayMode mode_;
  const Chip& chip_;
  Gpu& gpu_;
  CountedBatches& batches_;
  const Budget& budget_;
  bool is_framework_ = false;
  bool first_launch_ = false;
  std::uint64_t discoveries_ = 0;
  int repeats_in_a_row_ = 0;
  PassSet tensor_passes_ = 0;
  int tensor_free_in_a_row_ = 0;
};

}  // namespace flopstat
