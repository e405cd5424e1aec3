#pragma once

#include "common/exact_plan.hpp"
#include "counting/counters/launch_policy.hpp"

namespace flopstat {

// A later run of --count exact. It reads one pass for every launch that cannot hang when it is blocked.
class CountingRun final : public LaunchPolicy {
 public:
  CountingRun(const ExactPlan& plan, const Chip& chip, Gpu& gpu, DelayClock& clock)
      : LaunchPolicy(gpu, clock), plan_(plan), has_pass_(plan.pass < chip.passes.size()) {}

  bool passes_through(Kind& /*kind*/) override { return !has_pass_; }
  Action decide(Kind& kind, std::optional<Obstacle> obstacle) override;
  void after_launch(Kind& kind, Action action, bool succeeded) override;
  std::optional<std::size_t> pass_for_nodes(Graph& /*graph*/) override {
    return has_pass_ && !windows_.unavailable() && wait_for_idle() ? std::optional(plan_.pass) : std::nullopt;
  }

 private:
  std::optional<Obstacle> open_for(const Kernel& kernel);
  bool wait_for_idle();

  const ExactPlan& plan_;
  bool has_pass_;
  bool patient_ = true;
  bool may_be_waiting_ = false;  // something on the GPU, for this thread
};

}  // namespace flopstat
