#pragma once

#include <optional>
#include <vector>

#include "counting/counters/backoff.hpp"
#include "counting/counters/gpu.hpp"
#include "counting/delay_clock.hpp"
#include "model/device_stats.hpp"

namespace flopstat {

// Carries out the sampler's decisions on one context: opens and closes batches, waits for the GPU, files the
// samples in the stats, and charges all the time that this takes to the budget.
class CountedBatches {
 public:
  CountedBatches(Gpu& gpu, DelayClock& clock)
      : gpu_(gpu), stats_(clock.stats()), budget_(clock.budget()), clock_(clock) {}

  // True if the GPU is idle.
  bool poll();
  // Waits, for a bounded time, until no submitted work is left that could be waiting for this thread.
  bool wait_for_idle();
  // Holds this thread until the GPU is idle, for `timeout` seconds at most.
  bool hold(double timeout, Delay in_vain = Delay::wait);
  // The longest launch that the instruction pass may slow down, within the budget and a display's watchdog.
  [[nodiscard]] double longest_to_patch() const;

  // Ends the present config first if it is another. The GPU must be idle.
  bool open(CounterConfig config);
  void begin_launch() { launch_start_ = gpu_.now(); }
  // A repeat is of a launch that has run already, so all its time is ours.
  void end_launch(LaunchGroup& launch_group, bool succeeded, bool is_repeat = false);
  void close();
  // Giving back the counters, or saved memory, waits for the GPU.
  void end_config();
  void end_config_when_idle();
  [[nodiscard]] bool has_leftovers() const { return has_leftovers_; }

  [[nodiscard]] const std::optional<CounterConfig>& config() const { return config_; }
  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] bool replaying() const { return config_ && config_->replay; }
  [[nodiscard]] double replay_seconds() const { return replay_seconds_; }
  [[nodiscard]] double last_used() const { return last_used_; }
  // The counters have failed for good, or it is not this context's turn.
  [[nodiscard]] bool unavailable() const { return broken_ || (!config_ && !backoff_.may_ask(gpu_.now())); }
  [[nodiscard]] Backoff& backoff() { return backoff_; }
  // Whether a long pause may come at this launch of a launch group or graph.
  [[nodiscard]] bool may_pause_at(std::uint64_t launch) const;

 private:
  struct Counted {
    LaunchGroup* launch_group;
    double start;
    double end;
    bool is_repeat;
    std::uint64_t number = 0;  // among its launch group's
  };

  [[nodiscard]] bool is_refused(CounterConfig config) const {
    return (config.passes & stats_.chip()->refused) != 0;
  }
  [[nodiscard]] bool reads_durations() const;
  void file(const Counted& launch, Sample sample);
  // `seconds` is its duration, if the counters gave it.
  void charge_launch(const Counted& launch, std::optional<double> seconds);
  void clean_up();
  void charge(double start, double end);

  Gpu& gpu_;
  DeviceStats& stats_;
  Budget& budget_;
  DelayClock& clock_;
  Backoff backoff_;
  std::optional<CounterConfig> config_;
  bool open_ = false;
  bool broken_ = false;
  bool has_leftovers_ = false;
  std::vector<Counted> counted_;
  double launch_start_ = 0;
  double last_used_ = 0;
  double replay_seconds_ = 0;
  int failed_waits_ = 0;
  double gpu_seconds_at_failure_ = 0;
};

}  // namespace flopstat
