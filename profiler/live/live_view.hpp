// A job as it is now: the one model behind `top`, `run --live` and the exported rates.
#pragma once

#include "analysis/pipe_estimate.hpp"
#include "live/follower.hpp"

namespace flopstat {

struct LiveKernel {
  std::string name;
  Done per_second;
  Operations share_of_peak;  // of one GPU's time; NaN where a peak is unknown
};

struct LiveGpu {
  std::string name;
  double busy_share = 0;
  std::optional<double> watts;
  std::optional<PipeEstimate> estimate;
};

// Of the running processes together.
struct LiveRates {
  Done per_second;
  EnumArray<Precision, std::optional<Roof>> roofs;  // summed over their GPUs
  std::optional<Roof> dram_roof;
  std::map<std::string, LiveGpu> gpus;  // by UUID
  double counting_share = 0;            // of the most paused one's time, which is in no rate
  std::vector<LiveKernel> kernels;      // by time, longest first

  [[nodiscard]] double busy_share() const;
  [[nodiscard]] std::optional<double> watts() const;
  [[nodiscard]] std::optional<PipeEstimate> estimate() const;
  [[nodiscard]] std::optional<double> share_of_peak(Precision precision) const;
  // Those in use, the nearest to its peak first.
  [[nodiscard]] std::vector<Precision> precisions() const;
};

struct LiveProcess {
  std::string host;
  std::int64_t pid;
  std::optional<std::int64_t> rank;
  Life life;
  double quiet_seconds;
  std::optional<double> stuck_seconds;  // see Pace
  std::optional<Done> per_second;
  double busy_share = 0;
  bool awaits_a_rate = false;  // it runs on a GPU, and has none yet
};

struct LiveView {
  std::string folder;
  std::vector<std::string> command;
  double seconds = 0;                  // from the first process's start
  std::vector<LiveProcess> processes;  // by rank
  std::int64_t missing_ranks = 0;
  std::optional<LiveRates> rates;  // absent where no running process has any
  std::vector<std::string> notes;

  [[nodiscard]] std::size_t count(Life life) const;
};

LiveView live_view(const Follower& follower);

}  // namespace flopstat
