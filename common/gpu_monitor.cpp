#include "common/gpu_monitor.hpp"

#include <array>
#include <csignal>

#include "common/nvml.hpp"
#include "common/profile.hpp"

namespace flopstat {
namespace {

bool start() {
  static const bool started = [] {
    // A thread that NVML starts must not take signals that ours wait for.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const bool succeeded = nvml().init();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return succeeded;
  }();
  return started;
}

constexpr EnumArray<Throttle, unsigned long long> throttle_reasons = {
    {nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwPowerBrakeSlowdown,
     nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown,
     nvmlClocksThrottleReasonHwSlowdown,
     nvmlClocksEventReasonApplicationsClocksSetting | nvmlClocksEventReasonSyncBoost |
         nvmlClocksEventReasonDisplayClockSetting}};

}  // namespace

GpuMonitor::GpuMonitor(const std::string& uuid) {
  if (!start() || !nvml().device_by_uuid(uuid.c_str(), &device_)) device_ = nullptr;
}

bool GpuMonitor::load() { return nvml().library != nullptr; }

std::vector<std::string> GpuMonitor::uuids() {
  std::vector<std::string> found;
  unsigned count = 0;
  if (!start() || !nvml().device_count(&count)) return found;
  for (unsigned index = 0; index < count; ++index) {
    nvmlDevice_t device = nullptr;
    std::array<char, NVML_DEVICE_UUID_V2_BUFFER_SIZE> uuid{};
    if (nvml().device_by_index(index, &device) &&
        nvml().uuid(device, uuid.data(), static_cast<unsigned>(uuid.size()))) {
      found.emplace_back(uuid.data());
    }
  }
  return found;
}

std::optional<int> GpuMonitor::compute_capability() const {
  int major = 0;
  int minor = 0;
  if (device_ == nullptr || !nvml().compute_capability(device_, &major, &minor)) return std::nullopt;
  return (10 * major) + minor;
}

std::optional<double> GpuMonitor::joules() const {
  unsigned long long millijoules = 0;
  if (device_ == nullptr || !nvml().energy(device_, &millijoules)) return std::nullopt;
  return static_cast<double>(millijoules) / 1e3;
}

std::optional<Conditions> GpuMonitor::conditions() const {
  unsigned megahertz = 0;
  unsigned long long reasons = 0;
  if (device_ == nullptr || !nvml().clock(device_, NVML_CLOCK_SM, &megahertz) ||
      !nvml().throttle_reasons(device_, &reasons)) {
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
  if (device_ == nullptr || !nvml().max_link_generation(device_, &generation) ||
      !nvml().link_width(device_, &lanes)) {
    return std::nullopt;
  }
  return pcie_ceiling(generation, lanes);
}

std::string GpuMonitor::settings() const {
  std::string text;
  const auto add = [&](const char* what, const auto& function, auto... which) {
    if (unsigned value = 0; device_ != nullptr && function(device_, which..., &value))
      text += (text.empty() ? "" : " ") + (what + ('=' + std::to_string(value)));
  };
  add("power_mw", nvml().power_limit);
  add("sm_mhz", nvml().applications_clock, NVML_CLOCK_SM);
  add("memory_mhz", nvml().applications_clock, NVML_CLOCK_MEM);
  add("max_sm_mhz", nvml().max_clock, NVML_CLOCK_SM);
  add("max_memory_mhz", nvml().max_clock, NVML_CLOCK_MEM);
  return text;
}

void GpuMonitor::move_thread_near() const {
  if (device_ != nullptr) nvml().set_cpu_affinity(device_);
}

std::optional<double> pcie_ceiling(unsigned generation, unsigned lanes) {
  constexpr std::array<double, 7> bits_per_lane = {
      0, 2.5e9 * 8 / 10, 5e9 * 8 / 10, 8e9 * 128 / 130, 16e9 * 128 / 130, 32e9 * 128 / 130, 64e9};
  if (generation == 0 || generation >= bits_per_lane.size() || lanes == 0) return std::nullopt;
  return bits_per_lane.at(generation) * lanes / 8;
}

}  // namespace flopstat
