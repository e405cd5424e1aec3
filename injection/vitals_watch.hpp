#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "flopstat/gpu_monitor.hpp"
#include "flopstat/profile.hpp"

namespace flopstat {

// Reads energy, clocks and throttling. NVML is slow and can hang, so it is called only from a thread of its
// own. There is one in a process, never destroyed.
class VitalsWatch {
 public:
  // Reads each GPU's energy counter as soon as it can: which of them the program will use is not yet known.
  // `now` gives the seconds of the profile.
  explicit VitalsWatch(std::function<double()> now);

  // For GPUs that are running this process's kernels. Returns at once.
  void read_clocks(std::vector<std::string> uuids);
  // Reads the energy counters, and gives the profile's devices their vitals unless NVML takes too long.
  void fill_in(Profile& profile, std::chrono::milliseconds patience);

 private:
  struct Gpu {
    GpuMonitor monitor;
    std::optional<double> first_joules;
    double first_read = 0;
    Vitals vitals{};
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
