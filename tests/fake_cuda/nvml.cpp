// A fake libnvidia-ml with two GPUs, which draw 100 W and 300 W. Unless FAKE_NVML is set, it does not start.
//
//   FAKE_NVML=on       or: power (the clock is capped), mig, no_energy, no_gpm, bad_gpm, slow (to start) or
//   hangs
//
// GPM always shows the tensor pipe 50% active, a fifth of that in FP64, the FP32 pipe 10%, and DRAM 25%.
#include <nvml.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <span>
#include <string>
#include <thread>

#include "machine.hpp"

struct nvmlDevice_st {
  unsigned long long watts;
};

struct nvmlGpmSample_st {
  std::uint64_t nanoseconds;
};

namespace {

using namespace std::chrono_literals;

std::array<nvmlDevice_st, 2> devices = {{{100}, {300}}};

std::string mode() {
  const char* setting = std::getenv("FAKE_NVML");
  return setting != nullptr ? setting : "";
}

// Under MIG, CUDA gives the instance's UUID, and NVML lists the whole GPU's.
std::string uuid_of(nvmlDevice_t device) {
  const std::string first = device == devices.data() ? "GPU-fa" : "GPU-f9";
  return first + (mode() == "mig" ? "000000" : "fafafa") + "-fafa-fafa-fafa-fafafafafafa";
}

nvmlReturn_t answer(auto* into, auto value) {
  if (fake::calls_entered > 0) fake::die("NVML was called inside a CUDA call");
  *into = value;
  return NVML_SUCCESS;
}

}  // namespace

nvmlReturn_t nvmlInit_v2() {
  if (mode().empty()) return NVML_ERROR_NOT_SUPPORTED;
  if (mode() == "slow") std::this_thread::sleep_for(500ms);
  std::thread([] {
    while (true) std::this_thread::sleep_for(1ms);
  }).detach();
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) { return answer(count, 2U); }

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  return answer(device, &devices.at(index));
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  for (nvmlDevice_st& each : devices) {
    if (uuid_of(&each) == uuid) return answer(device, &each);
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* text, unsigned size) {
  return std::snprintf(text, size, "%s", uuid_of(device).c_str()) > 0 ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

// The counter began at the Unix epoch, so a test can tell when it was read.
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* millijoules) {
  if (mode() == "no_energy") return NVML_ERROR_NOT_SUPPORTED;
  if (mode() == "hangs") std::this_thread::sleep_for(1h);
  return answer(millijoules, fake::nanoseconds_now() / 1'000'000 * device->watts);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t /*device*/, nvmlClockType_t /*clock*/, unsigned* megahertz) {
  return answer(megahertz, mode() == "power" ? 1500U : 1980U);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t /*device*/, unsigned long long* reasons) {
  const auto reason = mode() == "power" ? nvmlClocksEventReasonSwPowerCap : nvmlClocksEventReasonGpuIdle;
  return answer(reasons, static_cast<unsigned long long>(reason));
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t /*device*/, unsigned* milliwatts) {
  return answer(milliwatts, mode() == "power" ? 400'000U : 700'000U);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t /*device*/, unsigned* generation) {
  return answer(generation, 5U);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t /*device*/, unsigned* lanes) {
  return answer(lanes, 16U);
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t* sample) { return answer(sample, new nvmlGpmSample_st{}); }

nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t sample) {
  delete sample;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t /*device*/, nvmlGpmSample_t sample) {
  return mode() == "no_gpm" ? NVML_ERROR_NOT_SUPPORTED
                            : answer(&sample->nanoseconds, fake::nanoseconds_now());
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t* query) {
  if (query->version != NVML_GPM_METRICS_GET_VERSION || query->sample1->nanoseconds == 0 ||
      query->sample2->nanoseconds < query->sample1->nanoseconds + 100'000'000)
    fake::die("GPM needs two samples, in order and 100 ms apart");
  std::map<unsigned, double> percent = {{NVML_GPM_METRIC_ANY_TENSOR_UTIL, 50},
                                        {NVML_GPM_METRIC_DFMA_TENSOR_UTIL, 10},
                                        {NVML_GPM_METRIC_DRAM_BW_UTIL, 25},
                                        {NVML_GPM_METRIC_FP32_UTIL, 10}};
  for (nvmlGpmMetric_t& metric : std::span(query->metrics).first(query->numMetrics)) {
    const bool fails = mode() == "bad_gpm" && metric.metricId == NVML_GPM_METRIC_ANY_TENSOR_UTIL;
    metric.nvmlReturn = fails ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
    if (!fails) metric.value = percent[metric.metricId];
  }
  return NVML_SUCCESS;
}
