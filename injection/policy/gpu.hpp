#pragma once

#include <optional>
#include <vector>

#include "policy/kind.hpp"

namespace flopstat {

// One counter configuration. Without replay it holds a single pass.
struct Epoch {
  PassSet passes = 0;
  bool replay = false;
  bool whole_graph = false;  // one range round a graph's launch, in place of one for each kernel
  bool operator==(const Epoch&) const = default;

  // Launches in one window. A larger instruction window is slower to open; a hardware one costs the same.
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
  // Hands the durations of finished launches to the ledger.
  virtual void collect_times() = 0;

  // The launch being decided is unlikely to overlap another.
  virtual bool runs_alone() = 0;
  // It is on a stream that the program created, as a graph's warm-up is.
  virtual bool on_own_stream() = 0;
  // Why replaying a launch of this kernel now could change what the program does.
  virtual std::optional<Obstacle> replay_hazard(const Kernel& kernel) = 0;

  // Launches between these two are counted, block until they end, and are not traced.
  virtual Opening open_window(Epoch epoch) = 0;
  // One sample for each of the `launches` made, or nothing if the counters failed.
  virtual std::optional<std::vector<Sample>> close_window(std::size_t launches) = 0;
  // Gives the counters back. After replay, launches are slow and untraced until this is called.
  virtual void end_epoch() = 0;
};

}  // namespace flopstat
