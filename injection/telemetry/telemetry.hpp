#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "common/pipe_meter.hpp"

namespace flopstat {

struct GpuNews {
  std::string uuid;
  bool busy;  // with this process's kernels
  bool is_estimated;
};

// Reads energy, clocks, throttling and pipe activity. NVML is slow and can hang, so it is called only from a
// thread of its own. There is one in a process, never destroyed.
class Telemetry {
 public:
  // Reads each GPU's energy counter as soon as it can: which of them the program will use is not yet known.
  // `now` gives the seconds of the profile.
  explicit Telemetry(std::function<double()> now);

  // Reads the clocks of those that are busy, and the pipes of those that are estimated. Returns at once.
  void look_at(std::vector<GpuNews> news);
  // Reads the energy counters, and gives the profile's devices their vitals unless NVML takes too long.
  void fill_in(Profile& profile, std::chrono::milliseconds patience);

 private:
  struct Gpu {
    GpuMonitor monitor;
    std::optional<double> first_joules;
    double first_read = 0;
    Vitals vitals{};
    std::optional<PipeMeter> pipes{};
  };

  void ask(std::function<void()> job);
  [[noreturn]] void serve();
  Vitals read_vitals(const DeviceRecord& device);

  std::map<std::string, Gpu> gpus_;  // by UUID; only the jobs use it
  std::mutex mutex_;                 // guards `jobs_`
  std::condition_variable asked_;
  std::deque<std::function<void()>> jobs_;
};

}  // namespace flopstat
