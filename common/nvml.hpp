// NVML comes with the driver, and an old one lacks some functions, so each is looked up by itself.
#pragma once

#include <dlfcn.h>
#include <nvml.h>

namespace flopstat {

template <class Signature>
class NvmlFunction;

template <class... Parameters>
class NvmlFunction<nvmlReturn_t(Parameters...)> {
 public:
  NvmlFunction(void* library, const char* name)
      : function_(library != nullptr ? reinterpret_cast<decltype(function_)>(dlsym(library, name))
                                     : nullptr) {}

  // False if it is missing, or fails.
  bool operator()(Parameters... arguments) const {
    return function_ != nullptr && function_(arguments...) == NVML_SUCCESS;
  }

 private:
  nvmlReturn_t (*function_)(Parameters...);
};

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name
#define FLOPSTAT_NVML(member, function) \
  NvmlFunction<decltype(function)> member { library, #function }
// NOLINTEND(bugprone-macro-parentheses)
// Two are deprecated in CUDA 13. One has no successor, and old drivers lack the other's.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
struct Nvml {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);  // null if it is missing
  FLOPSTAT_NVML(init, nvmlInit_v2);
  FLOPSTAT_NVML(device_count, nvmlDeviceGetCount_v2);
  FLOPSTAT_NVML(device_by_index, nvmlDeviceGetHandleByIndex_v2);
  FLOPSTAT_NVML(device_by_uuid, nvmlDeviceGetHandleByUUID);
  FLOPSTAT_NVML(uuid, nvmlDeviceGetUUID);
  FLOPSTAT_NVML(compute_capability, nvmlDeviceGetCudaComputeCapability);
  FLOPSTAT_NVML(energy, nvmlDeviceGetTotalEnergyConsumption);
  FLOPSTAT_NVML(power_limit, nvmlDeviceGetEnforcedPowerLimit);
  FLOPSTAT_NVML(clock, nvmlDeviceGetClockInfo);
  FLOPSTAT_NVML(max_clock, nvmlDeviceGetMaxClockInfo);
  FLOPSTAT_NVML(applications_clock, nvmlDeviceGetApplicationsClock);
  FLOPSTAT_NVML(throttle_reasons, nvmlDeviceGetCurrentClocksThrottleReasons);
  FLOPSTAT_NVML(max_link_generation, nvmlDeviceGetMaxPcieLinkGeneration);
  FLOPSTAT_NVML(link_width, nvmlDeviceGetCurrPcieLinkWidth);
  FLOPSTAT_NVML(set_cpu_affinity, nvmlDeviceSetCpuAffinity);
  FLOPSTAT_NVML(new_sample, nvmlGpmSampleAlloc);
  FLOPSTAT_NVML(free_sample, nvmlGpmSampleFree);
  FLOPSTAT_NVML(take_sample, nvmlGpmSampleGet);
  FLOPSTAT_NVML(metrics, nvmlGpmMetricsGet);
};
#pragma GCC diagnostic pop
#undef FLOPSTAT_NVML

inline const Nvml& nvml() {
  static const Nvml loaded;
  return loaded;
}

}  // namespace flopstat
