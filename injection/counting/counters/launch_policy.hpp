#pragma once

#include "counting/counters/schedule.hpp"

namespace flopstat {

// Decides what happens to each launch in one context.
// Unless the action is `trace`, call after_launch before anything else is launched in the process.
class LaunchPolicy {
 public:
  LaunchPolicy(Gpu& gpu, DelayClock& clock) : gpu_(gpu), batches_(gpu, clock) {}
  LaunchPolicy(const LaunchPolicy&) = delete;
  LaunchPolicy& operator=(const LaunchPolicy&) = delete;
  virtual ~LaunchPolicy() = default;

  // Notes the launch. True if it is only traced; otherwise call `decide`.
  // Does no floating-point arithmetic, so it is safe where the program has enabled traps.
  virtual bool passes_through(LaunchGroup& launch_group) = 0;
  // How many more of the launch group's launches would pass through, unless new records change its needs.
  [[nodiscard]] virtual std::uint64_t passes_ahead(const LaunchGroup& /*launch_group*/) const { return 0; }
  // Those that did, unseen.
  virtual void add_passed(std::uint64_t /*launches*/) {}
  // `skip_reason` bars this launch from being counted.
  virtual Action decide(LaunchGroup& launch_group, std::optional<SkipReason> skip_reason) = 0;
  // `launch_group` is what the launch is filed under: see DeviceStats::launch_in.
  virtual void after_launch(LaunchGroup& launch_group, Action action, bool succeeded) = 0;
  // For a graph that can be run node by node: the pass in which to count this launch of it, if any. The GPU
  // is then idle.
  virtual std::optional<std::size_t> pass_for_nodes(Graph& /*graph*/) { return std::nullopt; }

  // Makes launches that the policy does not see safe, and traced.
  void stop_counting();
  [[nodiscard]] bool is_in_the_way() const { return batches_.is_open() || batches_.replaying(); }
  // Closes a batch that the program has left open, and gives back counters that are no longer used.
  virtual void release_idle_counters();
  // Gives the counters back. The GPU must be idle.
  void stop() { batches_.end_config(); }

  [[nodiscard]] CountedBatches& batches() { return batches_; }

 protected:
  // Later launches are then undisturbed, so ending the config can wait. See Gpu::end_config.
  [[nodiscard]] virtual bool replays_after_trials() const { return false; }

  Gpu& gpu_;
  CountedBatches batches_;

 private:
  double next_release_ = 0;
};

}  // namespace flopstat
