// The sampling policy and the analysis on a simulated GPU, with a simulated clock and an H100's costs.
#pragma once

#include <limits>
#include <map>
#include <string>

#include "analysis/report.hpp"
#include "counting/counters/graph_sampler.hpp"
#include "counting/counters/sampler.hpp"
#include "model/graph_layout.hpp"

namespace flopstat::test {

// What a launch really does. Tensor counts are taken to be the chip's first metric for their type.
struct Launch {
  std::string kernel = "kernel";
  Geometry geometry{{1, 1, 1}, {32, 1, 1}, 0};
  Words arguments;
  Counts counts;
  double seconds = 100e-6;
  CodeTraits code;
  std::optional<Call> call;
};

Launch fma_launch(double ffma, double seconds = 100e-6);

class Simulation final : private Gpu {
 public:
  explicit Simulation(bool replayable, BudgetLimit limit = {}, const Chip& chip = *find_chip("GH100"));
  ~Simulation() override = default;

  void launch(const Launch& launch, int times = 1);
  // Captures the launches in a graph, and replays it.
  void launch_graph(std::span<const Launch> nodes, int times);
  void forbid_replay() { replayable_ = false; }
  // As if probes had found no arithmetic in any kernel.
  void use_probes() {
    stats_.set_has_probes();
    has_probes_ = true;
  }
  void use_own_stream() { own_stream_ = true; }
  // While a persistent kernel runs, the GPU is never idle. One of the launching thread's holds back all
  // records.
  enum class Persistent : std::uint8_t { none, on_this_thread, on_another_thread };
  void run_beside(Persistent kernel) { persistent_ = kernel; }
  // As at the end of a program.
  Report report(Grouping grouping = Grouping::kernel);

  [[nodiscard]] const Counts& truth() const { return truth_; }
  [[nodiscard]] double true_seconds() const { return true_seconds_; }
  [[nodiscard]] double spent() const { return budget_.spent(); }
  [[nodiscard]] double seconds() const { return clock_; }
  [[nodiscard]] int configs() const { return configs_; }
  [[nodiscard]] int passes_read() const { return std::popcount(passes_read_); }
  [[nodiscard]] int counted_launches() const { return counted_launches_; }
  [[nodiscard]] std::size_t records() const { return records_; }

 private:
  struct Traced {
    LaunchGroup* launch_group;
    double start;
    double seconds;
  };

  double now() override { return clock_; }
  bool wait_until_idle(double timeout) override;
  double backlog() override;
  void collect_times() override;
  double watchdog_seconds() override { return std::numeric_limits<double>::infinity(); }
  bool in_short_timed_span() override { return false; }
  bool on_own_stream() override { return own_stream_; }
  std::optional<SkipReason> replay_hazard() override;
  std::optional<SkipReason> begin_trial() override { return std::nullopt; }
  bool undo_trial() override { return true; }
  bool launch_again(bool counted) override;
  void end_trial(bool /*has_ended*/) override {}
  Opening open_batch(CounterConfig config) override;
  std::optional<std::vector<Sample>> close_batch(std::size_t launches) override;
  void end_config() override;

  LaunchGroup& launch_group_of(const Launch& launch);
  void tick();
  void run_traced(LaunchGroup& launch_group, const Launch& launch);
  void run_counted(const Launch& launch, CounterConfig config);

  const Chip& chip_;
  bool replayable_;
  bool own_stream_ = false;
  bool has_probes_ = false;
  Persistent persistent_ = Persistent::none;
  DeviceStats stats_;
  Budget budget_;
  DelayClock delays_{stats_, budget_};
  Sampler sampler_;
  GraphSampler graph_sampler_{*this, delays_};
  std::map<std::string, Kernel*> kernels_;
  double clock_ = 0;
  const Launch* on_trial_ = nullptr;
  double trial_end_ = 0;
  double next_tick_ = 0;
  std::optional<CounterConfig> config_;
  bool batch_open_ = false;
  std::vector<Traced> undelivered_;
  std::vector<Sample> samples_;
  Counts truth_;
  double true_seconds_ = 0;
  int configs_ = 0;
  PassSet passes_read_ = 0;
  int counted_launches_ = 0;
  std::size_t records_ = 0;
};

}  // namespace flopstat::test
