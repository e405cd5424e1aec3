#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "common/probe_check.hpp"
#include "session/fast_path.hpp"
#include "telemetry/telemetry.hpp"

namespace flopstat {

// Everything the library holds in one process. It is never destroyed: CUPTI calls back after static
// destructors.
class Session {
 public:
  // Both throw CudaError.
  Session(const Api& api, Settings settings, ProcessRecord process);
  void start_tracing();

  // With Settings::on_demand, launches are measured only between these. It starts stopped.
  void start();
  // Nothing if kernels are still running after that wait, unless it is `forced`. It may be called again.
  std::optional<Profile> stop(double patience, bool forced);
  // False while launches need not be shown to it. It needs no lock.
  [[nodiscard]] bool is_listening() const { return is_listening_.load(std::memory_order_relaxed); }
  // True if it has been, at any time since the last call.
  bool has_listened() { return has_listened_.exchange(is_listening()); }
  [[nodiscard]] bool has_open_captures();

  // Each fills in `launch`, and is followed by end_launch on the same thread. While a launch is counted or
  // on trial, other threads' hooks wait between them.
  void begin_launch(const CUpti_CallbackData& data, const LaunchCall& call, OpenLaunch& launch);
  void begin_replay(const CUpti_CallbackData& data, const GraphCall& call, OpenLaunch& launch);
  // For cuLaunchGrid and the like, and for calls that only need the counters out of their way.
  void begin_other(const CUpti_CallbackData& data, bool runs_kernels, const OpenLaunch& launch);
  void end_launch(const OpenLaunch& launch, CUresult result);
  // For a graph's launch while it is not listening. It needs no lock.
  void pass_replay() { correlator_.doubt_node_ends(); }
  // Of a math library's.
  void end_call(const OpenCall& call);
  void add_failure(const std::string& symbol, const std::string& error);

  // Calls `use` under the lock, unless that context's graphs get no probes.
  void probe_graph(CUcontext context, const std::function<void(GraphProber&)>& use);
  // In every context: none need be current when an executable is changed.
  void change_probed_graphs(const std::function<void(GraphProber&)>& change);
  void add_graph(CUcontext context, CUgraphExec executable, CUgraph source);
  // Changes every context's graphs, under the lock.
  void change_graphs(const std::function<void(GraphTable&)>& change);

  void before_event_record(CUcontext context, CUevent event, CUstream stream);
  void before_allocation(std::size_t bytes);
  // Inside Program::copies.
  void before_copy();

  void begin_capture(CUstream stream);
  // After a call that may have ended the capture, or failed to begin it.
  void check_capture(CUstream stream);

  void switch_profiler(bool started, std::uint32_t correlation);

  // In place of torch.profiler's calls to CUPTI.
  CUptiResult switch_shared_kind(CUpti_ActivityKind kind, bool is_wanted);
  void flush_shared(bool is_forced);
  [[nodiscard]] SharedTrace& shared_trace() { return tracer_.shared(); }

  // Before a call that may destroy a context.
  void drain_contexts(const std::function<bool(CUcontext, int device)>& affected);
  void forget_context(CUcontext context);

  // Changes what is known about the program, under the lock.
  template <class Change>
  void update(const Change& change) {
    const std::scoped_lock lock(gate_);
    change(program_);
  }
  // For the parts of Program that need no lock.
  [[nodiscard]] Program& program() { return program_; }
  [[nodiscard]] StackSampler& stacks() { return stacks_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Api& api() const { return api_; }
  [[nodiscard]] bool uses_probes() const { return uses_probes_; }

  [[nodiscard]] const BlockingLaunch& blocking() const { return blocking_; }
  [[nodiscard]] bool has_launched() const { return has_launched_; }
  // Files finished launches.
  void tick();
  // Since the last call.
  std::vector<GpuNews> gpu_news();
  [[nodiscard]] double now() const { return tracer_.now(); }
  // Nothing if another thread keeps the session busy. One that only waits for the GPU does not.
  std::optional<Profile> snapshot();
  // Each files every launch that has ended, or gives nothing if a counted launch does not end in time.
  std::optional<Profile> fresh_snapshot();
  std::optional<Profile> finish();
  // For a program that exits at once, and so cuts its kernels short.
  std::optional<Profile> finish_in_haste();
  // As `finish`, but with no call to CUPTI, which is gone.
  std::optional<Profile> cut_short();

 private:
  struct ContextEntry {
    std::unique_ptr<Context> context;
    int device;
  };

  // The lock as our own threads take it. It notes when, so that a launch that waited can be charged.
  class Chore;

  std::unique_lock<Gate> lock_for_launch();
  bool await_quiet();
  // True if the gate may open.
  bool review_fast_path();
  bool file_credits(const GiveWay& give_way = never_give_way);
  // Call it without the lock.
  LoadedKernel load(CUfunction function, bool is_in_library_call);
  std::optional<Profile> conclude(bool all_ended);
  // For a launch whose kernels show only in the trace.
  std::optional<RangeId> range_if_selected(Context& context);
  void admit(const OpenLaunch& launch, std::unique_lock<Gate>& lock);
  void follow_window(std::uint32_t correlation);
  Context* context_of(CUcontext handle);
  // A launch on the stream would run nothing.
  bool is_captured(CUstream stream);
  // Nothing if the driver does not say.
  std::optional<bool> is_capturing(CUstream stream) const;
  void stop_counting(const Context* except = nullptr);
  void for_graph_probers(const std::function<void(GraphProber&)>& use, const Context* except = nullptr);
  [[nodiscard]] bool may_skip_tracing() const;
  // Decides whether a graph's launch is traced.
  void sample_replay(CUcontext context, CUstream stream, const std::shared_ptr<const GraphLayout>& layout,
                     OpenLaunch& launch);
  void review_tracing();
  [[nodiscard]] Stretches::Progress progress() const;
  void review_listening();
  // Waits at most that long. True if a kernel that was launched before the stop may still run.
  bool has_work_left(double patience);
  // Nothing if it gave way.
  std::optional<Profile> describe(const GiveWay& give_way = never_give_way);
  std::optional<Profile> describe_ended_work();

  const Api& api_;
  Settings settings_;
  ProcessRecord process_;
  std::map<int, ProbeCheck> probe_checks_;  // by the compute capabilities where probes are wanted
  bool uses_probes_;
  Tracer tracer_;
  StackSampler stacks_{settings_.stacks && !settings_.plan};
  BlockingLaunch blocking_;
  std::atomic<bool> has_launched_ = false;
  std::atomic<bool> is_listening_ = !settings_.on_demand;
  std::atomic<bool> has_listened_ = false;
  Loan loan_;  // by the holder of `gate_`

  std::timed_mutex chores_;  // a chore lets launches through, and no other chore
  BoundedQueue<LaunchCredit, 1U << 12U> credits_;

  Gate gate_{[this] { return review_fast_path(); }};  // guards all below
  bool is_measuring_ = !settings_.on_demand;
  bool has_shared_ = false;  // with torch.profiler, since the start
  MeasuredTime::Moment started_;
  Program program_{settings_.filters};
  Devices devices_;
  ReplaySampler replay_sampler_{api_, tracer_, program_};
  ActivityCorrelator correlator_{tracer_, devices_, program_.selection, blocking_, replay_sampler_};
  Stretches stretches_{tracer_, [this] { return await_quiet(); }};
  FastPath fast_path_{gate_, program_, tracer_, correlator_, stretches_, stacks_};
  std::uint64_t large_graphs_nodes_ = 0;  // in all their launches
  std::uint64_t digests_ = 0;             // of all devices, when the gate was last released
  Budget budget_;
  std::pair<double, double> uncharged_chore_;  // its start and end
  std::map<CUcontext, ContextEntry> contexts_;
  std::vector<std::unique_ptr<Context>> forgotten_;
  std::map<std::pair<std::string, std::string>, std::uint64_t> failures_;  // by symbol and error
};

}  // namespace flopstat
