#pragma once

#include <memory>
#include <optional>

#include "counting/calls/open_call.hpp"
#include "counting/counters/graph_sampler.hpp"
#include "counting/counters/launch_policy.hpp"
#include "counting/counters/range_profiler.hpp"
#include "counting/counters/replay_trial.hpp"
#include "counting/counters/unroller.hpp"
#include "counting/probes/graph_prober.hpp"
#include "cuda/launch_call.hpp"
#include "session/loan.hpp"
#include "state/graph_table.hpp"
#include "timing/activity_correlator.hpp"
#include "timing/stretches.hpp"

namespace flopstat {

// What all contexts share.
struct Services {
  const Api& api;
  const Settings& settings;
  Program& program;
  Tracer& tracer;
  ActivityCorrelator& correlator;
  Stretches& stretches;
  Budget& budget;
  Loan& loan;  // of all the above
  bool with_probes;
};

// One CUDA context: sorts its launches into launch groups, and does for its policy what takes CUDA or CUPTI.
// Used under the session's lock.
class Context final : private Gpu, private Prober::Host {
 public:
  struct Decision {
    LaunchGroup* launch_group = nullptr;  // null if the launch was not selected
    Action action = Action::trace;
    double* left_out_seconds = nullptr;  // where to note its duration in that case
    Graph* graph = nullptr;
    bool unrolled = false;
    bool is_traced = true;
    ProbedLaunch* probed = nullptr;
    Replacement replacement{};  // if it is probed
  };

  Context(Services services, CUcontext handle, Device& device);
  ~Context() override = default;

  // `open_call` is the library call that makes the launch, if any.
  void before_launch(const LaunchCall& call, KernelTable::Entry& entry, OpenCall* open_call,
                     Decision& decision);
  void capture(const LaunchCall& call, const KernelTable::Entry& entry, OpenCall& open_call);
  Decision before_replay(const GraphCall& call, const GraphLayout& layout);
  void after_launch(const Decision& decision, std::uint32_t correlation, bool succeeded);
  // The program is about to record an event that keeps time.
  void before_timer(CUevent event);
  // Frees what was saved for a trial run that has not ended, if the program would otherwise lack the memory.
  void make_room(std::size_t bytes);

  // See LaunchPolicy.
  void stop_counting();
  void release_idle_counters();
  // Files the probed launches that have ended, waiting that long for their sums.
  void collect_probes(double patience);
  // Files those that are left with their times alone.
  void give_up_probes();
  // Null if graphs get no probes.
  GraphProber* graph_prober();
  // Closes an open batch, and keeps its config.
  void file_counts();
  // Waits for running kernels, and gives the counters back. True if they all ended. By default it waits for
  // as long as they are expected to take, and then some.
  bool drain(std::optional<double> patience = {});
  // The context is being destroyed.
  void forget();

  [[nodiscard]] bool is_wanted() const { return device_.wanted; }
  [[nodiscard]] bool can_read_graphs() const {
    return is_wanted() && services_.api.missing_for_counting.empty();
  }
  [[nodiscard]] KernelTable& kernels() { return kernels_; }
  [[nodiscard]] GraphTable& graphs() { return graphs_; }
  [[nodiscard]] DeviceStats& stats() { return device_.stats; }

 private:
  double now() override { return services_.tracer.now(); }
  bool wait_until_idle(double timeout) override;
  double backlog() override;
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

  void when_idle(bool is_first, const std::function<void()>& load) override;
  void own_stream_made(CUstream stream) override;
  void own_copy_made(std::size_t bytes) override;

  Action choose_action(const LaunchCall& call, const KernelTable::Entry& entry, KernelTable::Work work);
  bool traces(LaunchGroup& filed_under, Action action);
  void probe(const LaunchCall& call, const KernelTable::Entry& entry, Decision& decision);
  bool unroll(const GraphCall& call, const GraphLayout& layout, std::span<const GraphNode* const> nodes);
  CUresult wait_for_work(double timeout);
  CUresult poll_until(double deadline);
  void counting_failed(const CudaError& error);
  [[nodiscard]] bool is_short_of_memory(std::size_t needed = 0) const;
  Timers::Moment moment();
  void free_saved_memory();
  void resume_tracing();
  void leave_counters();

  Services services_;
  CUcontext handle_;
  Device& device_;
  DelayClock clock_;
  ReplayTrial trial_;
  KernelTable kernels_;
  GraphTable graphs_;
  std::unique_ptr<LaunchPolicy> policy_;       // null where nothing can be counted
  std::optional<GraphSampler> graph_sampler_;  // absent in a counting run
  std::optional<Unroller> unroller_;
  std::optional<RangeProfiler> profiler_;
  std::optional<Prober> prober_;
  std::optional<GraphProber> graph_prober_;
  bool was_too_busy_to_load_ = false;
  bool has_paused_tracing_ = false;
  // The launch being decided.
  LaunchCall call_;
  std::span<const std::size_t> argument_sizes_;
  std::uint32_t correlation_ = 0;
};

}  // namespace flopstat
