#pragma once

#include <vector>

#include "counting/counters/launch_policy.hpp"
#include "counting/counters/node_sampler.hpp"
#include "counting/counters/replay_policy.hpp"

namespace flopstat {

// Decides, for each launch in one context, whether to count it and in which pass.
// See docs/internals/sampling.md.
class Sampler final : public LaunchPolicy {
 public:
  Sampler(ReplayMode replay, const Chip& chip, Gpu& gpu, DelayClock& clock)
      : LaunchPolicy(gpu, clock),
        stats_(clock.stats()),
        budget_(clock.budget()),
        replay_(replay, chip, gpu, batches_, budget_),
        nodes_(chip, gpu, batches_, stats_, budget_) {}

  bool passes_through(LaunchGroup& launch_group) override;
  [[nodiscard]] std::uint64_t passes_ahead(const LaunchGroup& launch_group) const override;
  void add_passed(std::uint64_t launches) override { launches_ += launches; }
  Action decide(LaunchGroup& launch_group, std::optional<SkipReason> skip_reason) override;
  void after_launch(LaunchGroup& launch_group, Action action, bool succeeded) override;
  std::optional<std::size_t> pass_for_nodes(Graph& graph) override { return nodes_.pass_for(graph); }
  void release_idle_counters() override;

 protected:
  [[nodiscard]] bool replays_after_trials() const override { return replay_.has_trials(); }

 private:
  [[nodiscard]] PassSet wanted(const LaunchGroup& launch_group) const;
  [[nodiscard]] Budget budget_for(const LaunchGroup& launch_group) const;
  void review_extras();
  bool joins_batch(LaunchGroup& launch_group);
  [[nodiscard]] bool is_too_long(const LaunchGroup& launch_group, std::size_t pass) const;
  Action open_batch(LaunchGroup& launch_group);
  std::optional<std::size_t> choose_pass(LaunchGroup& launch_group);
  bool has_waited_enough(const LaunchGroup& launch_group, std::size_t next_pass, std::size_t present_pass);
  bool has_configs_to_spare();
  bool may_be_last_chance(const LaunchGroup& launch_group);
  Action count(LaunchGroup& launch_group);
  void repeat_and_count(LaunchGroup& launch_group);
  void end_count(LaunchGroup& launch_group, bool succeeded, bool is_repeat);
  double program_time() { return gpu_.now() - budget_.paused(); }
  double demand(std::size_t pass);

  DeviceStats& stats_;
  Budget& budget_;
  ReplayPolicy replay_;
  NodeSampler nodes_;
  std::uint64_t launches_ = 0;
  std::vector<LaunchGroup*> waiting_;    // launch groups that have repeated and lack a pass
  EnumArray<Allowance, bool> is_spent_;  // never the whole: work that it cannot afford is deferred
  PassSet visited_ = 0;
  double config_began_ = 0;           // in program time
  double unwanted_cost_ = 0;          // of the launches in this batch since the last wanted one
  bool is_for_size_classes_ = false;  // this batch; their launch groups are too new to be waiting
};

}  // namespace flopstat
