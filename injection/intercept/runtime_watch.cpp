#include "intercept/runtime_watch.hpp"

#include <algorithm>
#include <array>

namespace flopstat {
namespace {

constexpr std::array<CUpti_CallbackId, 6> runtime_launch_calls = {
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000,
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060,
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_ptsz_v11060,
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchCooperativeKernel_v9000,
    CUPTI_RUNTIME_TRACE_CBID_cudaLaunchCooperativeKernel_ptsz_v9000};

constexpr std::array<CUpti_CallbackId, 5> loading_calls = {
    CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData, CUPTI_DRIVER_TRACE_CBID_cuLibraryGetKernel,
    CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule, CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData,
    CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary};

// An older runtime may load code inside the launch, or unseen.
constexpr std::uint64_t launches_always_watched = 10'000;

}  // namespace

void RuntimeWatch::start(CUpti_SubscriberHandle subscriber) {
  subscriber_ = subscriber;
  for (const CUpti_CallbackId id : loading_calls)
    FLOPSTAT_CHECK(api_, cuptiEnableCallback, 1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
}

void RuntimeWatch::listen(bool listens) {
  const std::scoped_lock lock(mutex_);
  set_enabled(listens && (load_failed_ || launches_ < launches_always_watched));
}

void RuntimeWatch::launch_succeeded() {
  if (++launches_ != launches_always_watched) return;
  const std::scoped_lock lock(mutex_);
  if (!load_failed_) set_enabled(false);
}

void RuntimeWatch::driver_call_failed(CUpti_CallbackId id) {
  if (std::ranges::find(loading_calls, id) == loading_calls.end()) return;
  const std::scoped_lock lock(mutex_);
  load_failed_ = true;
  set_enabled(true);
}

void RuntimeWatch::set_enabled(bool enabled) const {
  for (const CUpti_CallbackId id : runtime_launch_calls)
    FLOPSTAT_CHECK(api_, cuptiEnableCallback, enabled ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_RUNTIME_API, id);
}

}  // namespace flopstat
