#pragma once

#include <vector>

#include "counting/counters/launch_policy.hpp"
#include "counting/counters/node_sampler.hpp"
#include "counting/counters/replay_policy.hpp"

namespace flopstat {

// Decides, for each launch in one context, whether to count it and in which pass. See docs/sampling.md.
class Sampler final : public LaunchPolicy {
 public:
  Sampler(ReplayMode replay, const Chip& chip, Gpu& gpu, DelayClock& clock)
      : LaunchPolicy(gpu, clock),
        ledger_(clock.ledger()),
        budget_(clock.budget()),
        replay_(replay, chip, gpu, windows_, budget_),
        nodes_(chip, gpu, windows_, ledger_, budget_) {}

  bool passes_through(Kind& kind) override;
  Action decide(Kind& kind, std::optional<Obstacle> obstacle) override;
  void after_launch(Kind& kind, Action action, bool succeeded) override;
  std::optional<std::size_t> pass_for_nodes(Graph& graph) override { return nodes_.pass_for(graph); }
  void release_idle_counters() override;

 protected:
  [[nodiscard]] bool replays_after_trials() const override { return replay_.has_trials(); }

 private:
  [[nodiscard]] PassSet wanted(const Kind& kind) const;
  [[nodiscard]] Budget budget_for(const Kind& kind) const;
  void review_extras();
  bool joins_window(Kind& kind);
  [[nodiscard]] bool is_too_long(const Kind& kind, std::size_t pass) const;
  Action open_window(Kind& kind);
  std::optional<std::size_t> choose_pass(Kind& kind);
  bool has_waited_enough(const Kind& kind, std::size_t next_pass, std::size_t present_pass);
  bool has_epochs_to_spare();
  bool may_be_last_chance(const Kind& kind);
  Action count(Kind& kind);
  void repeat_and_count(Kind& kind);
  void end_count(Kind& kind, bool succeeded, bool is_repeat);
  double program_time() { return gpu_.now() - budget_.paused(); }
  double demand(std::size_t pass);

  Ledger& ledger_;
  Budget& budget_;
  ReplayPolicy replay_;
  NodeSampler nodes_;
  std::uint64_t launches_ = 0;
  std::vector<Kind*> waiting_;  // kinds that have repeated and lack a pass
  bool extras_are_spent_ = false;
  PassSet visited_ = 0;
  double epoch_began_ = 0;    // in program time
  double unwanted_cost_ = 0;  // of the launches in this window since the last wanted one
};

}  // namespace flopstat
