// The figures of a job's repeating step. docs/internals/steps.md describes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/figures.hpp"

namespace flopstat {

// The share of a record's seconds that was in the measured steps.
double share_in_steps(const WorkRecord& work);

// What ran in some steps.
struct StepWork {
  double launches = 0;
  double kernel_seconds = 0;
  Operations done;
  Operations useful;
  Operations model;  // see Figures for these four
  Operations seconds_at_peak;
  Operations unknown_seconds;  // of kernels whose count in that precision is unknown
  double dram_bytes = 0;
  double seconds_without_bytes = 0;

  void add(const WorkRecord& work, const WorkEstimate& estimate, const Figures& figures);
  void add(const StepWork& other, double factor);
};

struct Steady {
  StepsRecord steps;  // of the GPU whose steps are longest
  std::size_t gpus = 0;
  double idle_fraction = 0;  // the mean over the GPUs
  StepWork a_second;         // summed over them
  double launches = 0;       // of one GPU's step

  // The one that would take longest at peak.
  [[nodiscard]] std::optional<Precision> main_precision() const;
  [[nodiscard]] bool knows(Precision precision) const {
    return a_second.unknown_seconds[precision] <= 0.01 * a_second.kernel_seconds;
  }
  [[nodiscard]] std::optional<double> dram_bytes_per_second() const;
};

class SteadyMeter {
 public:
  // One process's use of one GPU, in which its kernels took `seconds` over the whole run.
  void add(const DeviceRecord& device, const StepWork& work, double seconds);
  // Nothing unless the GPUs that did nearly all the work took like steps, each for one process.
  [[nodiscard]] std::optional<Steady> total() const;

 private:
  Steady sum_;
  std::set<std::string> uuids_;
  double shortest_step_ = 0;
  double seconds_with_steps_ = 0;
  double seconds_ = 0;
};

}  // namespace flopstat
