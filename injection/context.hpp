#pragma once

#include <memory>
#include <optional>

#include "cupti/launch_call.hpp"
#include "cupti/range_profiler.hpp"
#include "graphs/graph_table.hpp"
#include "graphs/unroller.hpp"
#include "loan.hpp"
#include "policy/graph_sampler.hpp"
#include "policy/launch_policy.hpp"
#include "timekeeper.hpp"

namespace flopstat {

// What all contexts share.
struct Services {
  const Api& api;
  const Settings& settings;
  Program& program;
  Tracer& tracer;
  Timekeeper& timekeeper;
  Budget& budget;
  Loan& loan;  // of all the above
};

// One CUDA context: sorts its launches into kinds, and does for its policy what takes CUDA or CUPTI.
// Used under the session's lock.
class Context final : private Gpu {
 public:
  struct Decision {
    Kind* kind = nullptr;  // null if the launch was not selected
    Treatment treatment = Treatment::trace;
    double* left_out_seconds = nullptr;  // where to note its duration in that case
    Graph* graph = nullptr;
    bool unrolled = false;
  };

  Context(Services services, CUcontext handle, Device& device);
  ~Context() override = default;

  void before_launch(const LaunchCall& call, KernelTable::Entry& entry, Decision& decision);
  Decision before_replay(const GraphCall& call, const GraphLayout& layout);
  void after_launch(const Decision& decision, bool succeeded);

  // See LaunchPolicy.
  void step_aside();
  void tidy();
  // Closes an open window, and keeps its epoch.
  void file_counts();
  // Waits a bounded time for running kernels, and gives the counters back.
  // True if they all ended.
  bool drain();
  // The context is being destroyed.
  void forget() { leave_counters(); }

  [[nodiscard]] bool is_wanted() const { return device_.wanted; }
  [[nodiscard]] bool can_read_graphs() const {
    return is_wanted() && services_.api.missing_for_counting.empty();
  }
  [[nodiscard]] KernelTable& kernels() { return kernels_; }
  [[nodiscard]] GraphTable& graphs() { return graphs_; }
  [[nodiscard]] Ledger& ledger() { return device_.ledger; }

 private:
  double now() override { return services_.tracer.now(); }
  bool wait_until_idle(double timeout) override;
  double backlog() override;
  void collect_times() override { services_.timekeeper.catch_up(); }
  bool runs_alone() override;
  bool on_own_stream() override { return services_.program.streams.contains(call_.stream); }
  std::optional<Obstacle> replay_hazard(const Kernel& kernel) override;
  Opening open_window(Epoch epoch) override;
  std::optional<std::vector<Sample>> close_window(std::size_t launches) override;
  void end_epoch() override;

  bool unroll(const GraphCall& call, const GraphLayout& layout, std::span<const GraphNode* const> nodes);
  CUresult wait_for_work(double timeout);
  CUresult poll_until(double deadline);
  void counting_failed(const CudaError& error);
  [[nodiscard]] bool is_short_of_memory() const;
  void resume_tracing();
  void leave_counters();

  Services services_;
  CUcontext handle_;
  Device& device_;
  KernelTable kernels_;
  GraphTable graphs_;
  std::unique_ptr<LaunchPolicy> policy_;       // null where nothing can be counted
  std::optional<GraphSampler> graph_sampler_;  // absent in a counting run
  std::optional<Unroller> unroller_;
  std::optional<RangeProfiler> profiler_;
  CUstream latest_stream_ = nullptr;
  std::uint64_t launches_on_latest_stream_ = 0;
  // The launch being decided.
  LaunchCall call_;
  std::span<const std::size_t> argument_sizes_;
};

}  // namespace flopstat
