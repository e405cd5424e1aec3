#pragma once

#include <memory>
#include <optional>

#include "counting/counters/graph_sampler.hpp"
#include "counting/counters/launch_policy.hpp"
#include "counting/counters/range_profiler.hpp"
#include "counting/counters/replay_trial.hpp"
#include "counting/counters/unroller.hpp"
#include "counting/source.hpp"

namespace flopstat {

// CUPTI's counters in one context. It does for its policy what takes CUDA or CUPTI.
class CounterSource final : public CountSource, private Gpu {
 public:
  explicit CounterSource(const Services& services);

  void before_launch(const LaunchCall& call, const KernelTable::Entry& entry, KernelTable::Work work,
                     Decision& decision) override;
  void narrow(LaunchGroup& filed_under, Leeway& leeway) const override;
  void after_launch(const Decision& decision, std::uint32_t correlation, bool succeeded) override;
  void poll() override;
  // Closes an open batch, and keeps its config.
  void file_results(double patience) override;
  void give_up() override {}  // an open batch's counts need CUPTI

  // `nodes` are the graph's kernels, if it can be unrolled.
  void before_graph(const GraphCall& call, const GraphLayout& layout, std::span<const GraphNode* const> nodes,
                    Decision& decision);
  // See LaunchPolicy.
  void stop_counting();
  [[nodiscard]] bool is_in_the_way() const { return policy_ && policy_->is_in_the_way(); }
  // Gives the counters back. The GPU must be idle.
  void stop();
  // The context is being destroyed.
  void forget();
  // Frees what was saved for a trial run that has not ended, if the program would otherwise lack the memory.
  void make_room(std::size_t bytes);

 private:
  double now() override { return services_.tracer.now(); }
  bool wait_until_idle(double timeout) override;
  double backlog() override { return services_.queue.backlog(); }
  void collect_times() override { services_.correlator.catch_up(); }
  double watchdog_seconds() override;
  bool in_short_timed_span() override;
  bool on_own_stream() override { return services_.program.streams.contains(call_.stream); }
  std::optional<SkipReason> replay_hazard() override;
  std::optional<SkipReason> begin_trial() override;
  bool undo_trial() override { return trial_.undo(); }
  bool launch_again(bool counted) override;
  void end_trial(bool has_ended) override;
  Opening open_batch(CounterConfig config) override;
  std::optional<std::vector<Sample>> close_batch(std::size_t launches) override;
  void end_config() override;

  bool unroll(const GraphCall& call, const GraphLayout& layout, std::span<const GraphNode* const> nodes);
  void lose_pass(const PassRefused& error);
  void counting_failed(const CudaError& error);
  [[nodiscard]] bool is_short_of_memory(std::size_t needed = 0) const;
  void free_saved_memory();
  void resume_tracing();
  void leave_counters();

  Services services_;
  ReplayTrial trial_;
  std::unique_ptr<LaunchPolicy> policy_;       // null where nothing can be counted
  std::optional<GraphSampler> graph_sampler_;  // absent in a counting run
  std::optional<Unroller> unroller_;
  std::optional<RangeProfiler> profiler_;
  bool has_paused_tracing_ = false;
  // The launch being decided.
  LaunchCall call_;
  std::span<const std::size_t> argument_sizes_;
  std::uint32_t correlation_ = 0;
};

}  // namespace flopstat
