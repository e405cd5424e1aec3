#pragma once

#include <chrono>
#include <memory>

#include "common/gpu_monitor.hpp"
#include "common/profile.hpp"

struct nvmlGpmSample_st;

namespace flopstat {

// Reads how active a GPU's pipes are, through NVML's GPM, which needs no permission and Hopper or later.
class PipeMeter {
 public:
  explicit PipeMeter(const GpuMonitor& gpu);

  // Adds the time since the last call. Call it often: the clock is read only now.
  void read(PipeActivity& into);

 private:
  using Sample = std::unique_ptr<nvmlGpmSample_st, void (*)(nvmlGpmSample_st*)>;
  static Sample new_sample();

  GpuMonitor gpu_;
  Sample earlier_ = new_sample();
  Sample later_ = new_sample();
  std::optional<std::chrono::steady_clock::time_point> earlier_time_;
};

}  // namespace flopstat
