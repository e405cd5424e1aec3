// The least that a tracer can do: an injection library that asks for kernel records and throws them away.
// With BARE_TRACER_STOPS it traces only the first launches, and hears the rest: the least that counting
// them can cost.
#include <cupti.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

void lend(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *size = std::size_t{1} << 20U;  // as flopstat's
  *buffer = static_cast<std::uint8_t*>(std::malloc(*size));
  *max_records = 0;
}

void take(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
          std::size_t /*valid*/) {
  std::free(buffer);
}

void hear(void* /*user_data*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* data) {
  static std::atomic<std::uint64_t> launches = 0;
  if (static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER && ++launches == 100)
    cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

bool hear_launches() {
  CUpti_SubscriberHandle subscriber = nullptr;
  const auto enable = [&](CUpti_CallbackId id) {
    return cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id) == CUPTI_SUCCESS;
  };
  return cuptiSubscribe(&subscriber, hear, nullptr) == CUPTI_SUCCESS &&
         enable(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) && enable(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int InitializeInjection() {
  if (cuptiActivityRegisterCallbacks(lend, take) != CUPTI_SUCCESS ||
      cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != CUPTI_SUCCESS ||
      (std::getenv("BARE_TRACER_STOPS") != nullptr && !hear_launches())) {
    static_cast<void>(std::fputs("bare_tracer: cannot trace\n", stderr));
    std::abort();  // an untraced run would pass for a traced one
  }
  return 1;
}
