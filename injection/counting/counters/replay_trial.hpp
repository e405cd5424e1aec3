#pragma once

#include "counting/counters/checkpoint.hpp"
#include "cuda/launch_call.hpp"
#include "state/program.hpp"

namespace flopstat {

// Saves a context's memory before a trial run, so that the launch can be undone and made again. See Gpu.
class ReplayTrial {
 public:
  ReplayTrial(const Api& api, Program& program, CUcontext context)
      : api_(api), program_(program), checkpoint_(api, context) {}

  // The copy gate must be closed, and the GPU idle.
  bool begin();
  bool undo();
  bool launch_again(const LaunchCall& call, bool is_last_try);
  void end() { is_under_way_ = false; }
  // Waits for the GPU, unless nothing is saved.
  void free_memory() { checkpoint_.discard(); }

  [[nodiscard]] bool is_under_way() const { return is_under_way_; }
  [[nodiscard]] bool is_undone() const { return is_undone_; }
  [[nodiscard]] bool holds_memory() const { return checkpoint_.is_saved(); }

 private:
  void report_harm(const CudaError& error);

  const Api& api_;
  Program& program_;
  Checkpoint checkpoint_;
  bool is_under_way_ = false;
  bool is_undone_ = false;
  bool has_failed_ = false;
};

}  // namespace flopstat
