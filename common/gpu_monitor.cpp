#include "common/gpu_monitor.hpp"

#include <array>
#include <csignal>

#include "common/profile.hpp"
#include "nvml.hpp"

namespace flopstat {
namespace {

bool start() {
  static const bool started = [] {
    // A thread that NVML starts must not take signals that ours wait for.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const bool succeeded = call_nvml("nvmlInit_v2");
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return succeeded;
  }();
  return started;
}

// The bits of nvmlClocksThrottleReasons that make up each.
constexpr EnumArray<Throttle, unsigned long long> throttle_reasons = {
    {0x4 | 0x80, 0x20 | 0x40, 0x8, 0x2 | 0x10 | 0x100}};

}  // namespace

GpuMonitor::GpuMonitor(const std::string& uuid) {
  if (!start() || !call_nvml("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_)) device_ = nullptr;
}

bool GpuMonitor::load() { return nvml_library() != nullptr; }

std::vector<std::string> GpuMonitor::uuids() {
  std::vector<std::string> found;
  unsigned count = 0;
  if (!start() || !call_nvml("nvmlDeviceGetCount_v2", &count)) return found;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    std::array<char, 96> uuid{};
    if (call_nvml("nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        call_nvml("nvmlDeviceGetUUID", device, uuid.data(), static_cast<unsigned>(uuid.size()))) {
      found.emplace_back(uuid.data());
    }
  }
  return found;
}

std::optional<int> GpuMonitor::compute_capability() const {
  int major = 0;
  int minor = 0;
  if (device_ == nullptr || !call_nvml("nvmlDeviceGetCudaComputeCapability", device_, &major, &minor))
    return std::nullopt;
  return (10 * major) + minor;
}

std::optional<double> GpuMonitor::joules() const {
  unsigned long long millijoules = 0;
  if (device_ == nullptr || !call_nvml("nvmlDeviceGetTotalEnergyConsumption", device_, &millijoules))
    return std::nullopt;
  return static_cast<double>(millijoules) / 1e3;
}

std::optional<Conditions> GpuMonitor::conditions() const {
  constexpr int multiprocessor_clock = 1;
  unsigned megahertz = 0;
  unsigned long long reasons = 0;
  if (device_ == nullptr || !call_nvml("nvmlDeviceGetClockInfo", device_, multiprocessor_clock, &megahertz) ||
      !call_nvml("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &reasons)) {
    return std::nullopt;
  }
  Conditions now{megahertz * 1e6, {}};
  for (const Throttle throttle : all_of<Throttle>) {
    if ((reasons & throttle_reasons[throttle]) != 0) now.throttling.emplace_back(name(throttle));
  }
  return now;
}

std::optional<double> GpuMonitor::link_ceiling() const {
  unsigned generation = 0;
  unsigned lanes = 0;
  // An idle link drops to a slower generation, but keeps its lanes.
  if (device_ == nullptr || !call_nvml("nvmlDeviceGetMaxPcieLinkGeneration", device_, &generation) ||
      !call_nvml("nvmlDeviceGetCurrPcieLinkWidth", device_, &lanes)) {
    return std::nullopt;
  }
  return pcie_ceiling(generation, lanes);
}

std::string GpuMonitor::settings() const {
  constexpr int multiprocessor_clock = 1;
  constexpr int memory_clock = 2;
  std::string text;
  const auto add = [&](const char* what, const char* function, auto... which) {
    if (unsigned value = 0; device_ != nullptr && call_nvml(function, device_, which..., &value))
      text += (text.empty() ? "" : " ") + (what + ('=' + std::to_string(value)));
  };
  add("power_mw", "nvmlDeviceGetEnforcedPowerLimit");
  add("sm_mhz", "nvmlDeviceGetApplicationsClock", multiprocessor_clock);
  add("memory_mhz", "nvmlDeviceGetApplicationsClock", memory_clock);
  add("max_sm_mhz", "nvmlDeviceGetMaxClockInfo", multiprocessor_clock);
  add("max_memory_mhz", "nvmlDeviceGetMaxClockInfo", memory_clock);
  return text;
}

void GpuMonitor::move_thread_near() const {
  if (device_ != nullptr) call_nvml("nvmlDeviceSetCpuAffinity", device_);
}

std::optional<double> pcie_ceiling(unsigned generation, unsigned lanes) {
  constexpr std::array<double, 7> bits_per_lane = {
      0, 2.5e9 * 8 / 10, 5e9 * 8 / 10, 8e9 * 128 / 130, 16e9 * 128 / 130, 32e9 * 128 / 130, 64e9};
  if (generation == 0 || generation >= bits_per_lane.size() || lanes == 0) return std::nullopt;
  return bits_per_lane.at(generation) * lanes / 8;
}

}  // namespace flopstat
