#pragma once

#include "common/settings.hpp"
#include "counting/counters/schedule.hpp"

namespace flopstat {

// A kernel launched once needs its count and its time from that launch, so first launches are replayed while
// it is safe and while they keep showing new work.
class ReplayPolicy {
 public:
  ReplayPolicy(ReplayMode mode, const Chip& chip, Gpu& gpu, Windows& windows, const Budget& budget)
      : mode_(mode), chip_(chip), gpu_(gpu), windows_(windows), budget_(budget) {}

  // Begins a trial run, or opens a replay window, if this launch should have one. `launches` counts all the
  // context's launches.
  Action decide(Kind& kind, std::uint64_t launches);
  // Call just after the trial run's launch. True if the launch is to be repeated, in the window that is open.
  bool judge_trial(Kind& kind, bool succeeded);
  // Call once the replayed launch is in the ledger.
  void replayed(Kind& kind);

  [[nodiscard]] bool has_trials() const { return mode_ == ReplayMode::automatic; }

 private:
  std::optional<Obstacle> obstacle(const Kind& kind, std::uint64_t launches);
  Epoch epoch_for(const Kernel& kernel);

  ReplayMode mode_;
  const Chip& chip_;
  Gpu& gpu_;
  Windows& windows_;
  const Budget& budget_;
  bool is_framework_ = false;
  bool first_launch_ = false;
  std::uint64_t discoveries_ = 0;
  int repeats_in_a_row_ = 0;
  int tensor_free_in_a_row_ = 0;
};

}  // namespace flopstat
