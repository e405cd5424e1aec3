#pragma once

#include <optional>
#include <vector>

#include "model/launch_group.hpp"

namespace flopstat {

// One counter configuration. Without replay it holds a single pass.
struct CounterConfig {
  PassSet passes = 0;
  bool replay = false;
  bool whole_graph = false;  // one range round a graph's launch, in place of one for each kernel
  bool operator==(const CounterConfig&) const = default;

  // Launches in one batch. A larger instruction batch is slower to open; a hardware one costs the same.
  [[nodiscard]] std::size_t capacity() const {
    if (replay || whole_graph) return 1;
    return passes == just(instruction_pass) ? 16 : 64;
  }
};

enum class Opening : std::uint8_t {
  opened,
  taken,  // another process or context holds the counters
  failed,
};

// What the sampling policy asks of one CUDA context.
class Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  virtual ~Gpu() = default;

  // Seconds since the start of the process.
  virtual double now() = 0;

  // Waits at most `timeout` seconds for all submitted work to finish.
  virtual bool wait_until_idle(double timeout) = 0;
  // The seconds of submitted work that may still be running, as far as its durations are known.
  virtual double backlog() = 0;
  // Hands the durations of finished launches to the stats.
  virtual void collect_times() = 0;

  // A display's GPU ends any kernel that runs for longer. Infinite on others.
  virtual double watchdog_seconds() = 0;
  // The program has just recorded an event, with which it may be timing its launches.
  virtual bool in_short_timed_span() = 0;

  // The launch being decided is on a stream that the program created, as a graph's warm-up is.
  virtual bool on_own_stream() = 0;
  // Why replaying it could change what the program does.
  virtual std::optional<SkipReason> replay_hazard() = 0;

  // Saves all memory before a trial run, and keeps other threads from copying to it, or says why it cannot.
  virtual std::optional<SkipReason> begin_trial() = 0;
  // Puts memory back as it was. If that succeeds, `launch_again` must follow.
  virtual bool undo_trial() = 0;
  // This launch then stands for the trial run. Outside a batch, it is the last try.
  virtual bool launch_again(bool counted) = 0;
  // What was saved is freed now if the trial run has ended, and otherwise by `end_config`.
  virtual void end_trial(bool has_ended) = 0;

  // Launches between these two are counted, block until they end, and are not traced.
  virtual Opening open_batch(CounterConfig config) = 0;
  // One sample for each of the `launches` made, or nothing if the counters failed.
  virtual std::optional<std::vector<Sample>> close_batch(std::size_t launches) = 0;
  // Gives the counters back. Once the program's own launch has been replayed, later ones are slow and
  // untraced until this is called.
  virtual void end_config() = 0;
};

}  // namespace flopstat
