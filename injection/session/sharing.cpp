// While torch.profiler runs, every launch is traced for it, and none is counted or probed.
#include "session/session.hpp"

namespace flopstat {

CUptiResult Session::switch_shared_kind(CUpti_ActivityKind kind, bool is_wanted) {
  const std::scoped_lock lock(gate_);
  if (process_.complete) return CUPTI_SUCCESS;
  await_quiet();
  if (!SharedTrace::is_tracers(kind)) {
    const CUptiResult result = is_wanted ? api_.cuptiActivityEnable(kind) : api_.cuptiActivityDisable(kind);
    if (result != CUPTI_SUCCESS && is_wanted) return result;
  }
  const bool is_shared = tracer_.shared().switch_kind(kind, is_wanted);
  if (std::exchange(program_.is_under_torch_profiler, is_shared) == is_shared) return CUPTI_SUCCESS;
  stop_counting();
  stretches_.begin_again(progress());
  fast_path_.forget();
  if (settings_.on_demand) correlator_.file_only_expected();
  tracer_.share(is_shared);
  has_shared_ |= is_shared;
  return CUPTI_SUCCESS;
}

void Session::flush_shared(bool is_forced) {
  const std::scoped_lock lock(gate_);
  if (!process_.complete) correlator_.catch_up(is_forced ? Flush::all : Flush::ended);
  tracer_.shared().hand_over(is_forced);
}

}  // namespace flopstat
