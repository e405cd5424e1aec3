#include "peaks/peak_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/gpu_monitor.hpp"
#include "common/probe_check.hpp"
#include "common/profile_folder.hpp"
#include "peaks/peaks_file.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

// Another version may have better kernels, and a GPU may be lent in part.
std::optional<fs::path> cache_file(const std::string& uuid, int multiprocessors) {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder || uuid.find('/') != std::string::npos) return std::nullopt;
  return *folder / fmt::format("peaks-{}-{}-{}.json", FLOPSTAT_VERSION, uuid, multiprocessors);
}

// Where NVML does not know the GPU, as on a login node, nothing speaks against them.
DevicePeaks stored_peaks(const std::optional<fs::path>& file, const std::string& settings) {
  try {
    const DevicePeaks stored = file ? read_peaks(*file).at(0) : DevicePeaks{};
    return settings.empty() || stored.settings == settings ? stored : DevicePeaks{};
  } catch (const std::exception&) {
    return {};
  }
}

// NVML does not tell of a locked clock. It shows in that of the FP32 case, which draws too little power to be
// throttled.
std::optional<double> free_clock(const DevicePeaks& device) {
  const auto peak = device.peaks.find(name(Precision::fp32));
  return peak == device.peaks.end() ? std::nullopt : peak->second.clock_hz;
}

constexpr double wander_of_a_clock = 0.03;

bool ran_at_another_clock(const Vitals& run, double clock_hz) {
  if (run.clock_hz.count == 0) return false;
  const auto held_down = [&](Throttle reason) {
    return reason != Throttle::settings && run.throttled[reason] > 0;
  };
  const double change = (run.clock_hz.max / clock_hz) - 1;
  return change > wander_of_a_clock ||
         (change < -wander_of_a_clock && std::ranges::none_of(all_of<Throttle>, held_down));
}

}  // namespace

DevicePeaks cached_peaks(const DeviceRecord& device) {
  const DevicePeaks stored =
      stored_peaks(cache_file(device.uuid, device.multiprocessors), GpuMonitor(device.uuid).settings());
  const std::optional<double> clock = free_clock(stored);
  return clock && ran_at_another_clock(device.vitals, *clock) ? DevicePeaks{} : stored;
}

void cache_peaks(const DevicePeaks& fresh, const kernels::Gpu& gpu) {
  constexpr double slowest_usual_clock = 0.7;
  const std::optional<fs::path> file = cache_file(fresh.uuid, gpu.multiprocessors);
  if (!file || fresh.shared) return;
  const std::string settings = GpuMonitor(fresh.uuid).settings();
  DevicePeaks all{fresh.uuid, fresh.name, stored_peaks(file, settings).peaks, false, settings};
  const std::optional<double> clock = free_clock(fresh);
  const std::optional<double> earlier = free_clock(all);
  if (clock && earlier && std::abs((*clock / *earlier) - 1) > wander_of_a_clock) all.peaks.clear();
  for (const auto& [key, peak] : fresh.peaks) {
    const bool slowed = peak.clock_hz && *peak.clock_hz < slowest_usual_clock * gpu.max_clock_hz;
    if (peak.status == PeakStatus::measured && !slowed) all.peaks[key] = peak;
  }
  try {
    fs::create_directories(file->parent_path());
    replace_file(*file, peaks_as_json({&all, 1}));
  } catch (const std::system_error&) {
    return;
  }
}

}  // namespace flopstat
