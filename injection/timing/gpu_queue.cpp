#include "timing/gpu_queue.hpp"

#include <chrono>
#include <thread>

namespace flopstat {
namespace {

// Short kernels are polled closely, and long ones without holding a core. The end of a wait is seen within
// 2%, which is all that the program's timers gain from it.
void pause_after(double waited) {
  constexpr double spin_seconds = 5e-3;
  constexpr double longest_sleep = 1e-3;
  if (waited < spin_seconds) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(waited / 200, longest_sleep)));
  }
}

}  // namespace

bool GpuQueue::wait_until_idle(double timeout, bool may_lend) {
  if (!program_.captures.empty() || api_.cuCtxRecordEvent == nullptr) return false;
  latest_ = wait_for_work(timeout, may_lend);
  // These errors stay with the context, so they are the program's and not ours.
  if (has_failed() && latest_ != CUDA_ERROR_CONTEXT_IS_DESTROYED) {
    program_.note("A kernel failed on the GPU with " + api_.error_name(latest_) +
                  ". Nothing ran in its context after that.");
  }
  return latest_ == CUDA_SUCCESS;
}

CUresult GpuQueue::wait_for_work(double timeout, bool may_lend) {
  std::optional<Loan::Scope> lent;
  if (may_lend) lent.emplace(loan_);
  const double start = now();
  while (!program_.is_quiet()) {
    if (now() - start > timeout) return CUDA_ERROR_NOT_READY;
    pause_after(now() - start);
  }
  return poll_until(start + timeout);
}

// Synchronising could wait for ever. An event that covers every stream can be polled instead.
CUresult GpuQueue::poll_until(double deadline) {
  const CurrentContext current(api_, context_);
  CUevent event = nullptr;
  CUresult result = api_.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  if (result != CUDA_SUCCESS) return result;
  result = api_.cuCtxRecordEvent(context_, event);
  if (result == CUDA_SUCCESS) {
    const double start = now();
    while ((result = api_.cuEventQuery(event)) == CUDA_ERROR_NOT_READY && now() < deadline)
      pause_after(now() - start);
  }
  api_.cuEventDestroy(event);
  return result;
}

double GpuQueue::backlog() {
  correlator_.catch_up();
  return correlator_.backlog(stats_);
}

}  // namespace flopstat
