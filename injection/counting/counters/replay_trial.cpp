#include "counting/counters/replay_trial.hpp"

#include "host/log.hpp"
#include "host/manners.hpp"

namespace flopstat {

bool ReplayTrial::begin() {
  if (has_failed_) return false;
  try {
    checkpoint_.save();
  } catch (const CudaError& error) {
    has_failed_ = true;
    log_line("memory cannot be saved for replay: ", error.what());
    return false;
  }
  return is_under_way_ = true;
}

bool ReplayTrial::undo() {
  try {
    checkpoint_.restore();
    return is_undone_ = true;
  } catch (const CudaError& error) {
    report_harm(error);
    return false;
  }
}

bool ReplayTrial::launch_again(const LaunchCall& call, bool is_last_try) {
  const CUresult result = repeat_launch(api_, call);
  is_undone_ = result != CUDA_SUCCESS && !is_last_try;
  if (result != CUDA_SUCCESS && is_last_try)
    report_harm(CudaError("its launch gave " + api_.error_name(result)));
  return result == CUDA_SUCCESS;
}

void ReplayTrial::report_harm(const CudaError& error) {
  has_failed_ = true;
  const std::string text = std::string("A kernel's replay failed midway: ") + error.what() +
                           ". Do not trust the command's results; run it again with --replay never.";
  warn(text);
  program_.note(text);
}

}  // namespace flopstat
