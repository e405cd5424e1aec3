#pragma once

#include "state/loan.hpp"
#include "state/program.hpp"
#include "timing/activity_correlator.hpp"

namespace flopstat {

// The work that one context has been given and has not finished. Used under the session's lock.
class GpuQueue {
 public:
  GpuQueue(const Api& api, Program& program, const Tracer& tracer, ActivityCorrelator& correlator, Loan& loan,
           CUcontext context, const DeviceStats& stats)
      : api_(api),
        program_(program),
        tracer_(tracer),
        correlator_(correlator),
        loan_(loan),
        context_(context),
        stats_(stats) {}

  // Waits at most `timeout` seconds. Unless `may_lend` is false, the profile can be written meanwhile.
  bool wait_until_idle(double timeout, bool may_lend = true);
  // What the latest wait found. Nothing is known with an old driver.
  [[nodiscard]] bool was_busy() const { return latest_ == CUDA_ERROR_NOT_READY; }
  [[nodiscard]] bool has_failed() const {
    return latest_ >= CUDA_ERROR_ILLEGAL_ADDRESS && latest_ <= CUDA_ERROR_LAUNCH_FAILED;
  }
  // The seconds that it may still take, as far as its durations are known.
  double backlog();

 private:
  CUresult wait_for_work(double timeout, bool may_lend);
  CUresult poll_until(double deadline);
  [[nodiscard]] double now() const { return tracer_.now(); }

  const Api& api_;
  Program& program_;
  const Tracer& tracer_;
  ActivityCorrelator& correlator_;
  Loan& loan_;
  CUcontext context_;
  const DeviceStats& stats_;
  CUresult latest_ = CUDA_ERROR_NOT_SUPPORTED;
};

}  // namespace flopstat
