#pragma once

#include "common/exact_plan.hpp"
#include "counting/counters/launch_policy.hpp"

namespace flopstat {

// A later run of --count exact. It reads one pass for every launch that cannot hang when it is blocked.
class CountingRun final : public LaunchPolicy {
 public:
  CountingRun(const ExactPlan& plan, const Chip& chip, Gpu& gpu, DelayClock& clock)
      : LaunchPolicy(gpu, clock), plan_(plan), has_pass_(plan.pass < chip.passes.size()) {}

  bool passes_through(LaunchGroup& /*launch_group*/) override { return !has_pass_; }
  Action decide(LaunchGroup& launch_group, std::optional<SkipReason> skip_reason) override;
  void after_launch(LaunchGroup& launch_group, Action action, bool succeeded) override;
  std::optional<std::size_t> pass_for_nodes(Graph& /*graph*/) override {
    return has_pass_ && !batches_.unavailable() && wait_for_idle() ? std::optional(plan_.pass) : std::nullopt;
  }

 private:
  std::optional<SkipReason> open_for(const Kernel& kernel);
  bool wait_for_idle();

  const ExactPlan& plan_;
  bool has_pass_;
  bool patient_ = true;
  bool may_be_waiting_ = false;  // something on the GPU, for this thread
};

}  // namespace flopstat
