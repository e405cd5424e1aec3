#include "peaks/suite.hpp"

#include <future>

#include "peaks/datasheets.hpp"
#include "peaks/measurement.hpp"

namespace flopstat {
namespace {

// Under MPS, processes run side by side, and only a low rate shows it.
bool far_below_ceiling(const Case& each, const Peak& peak) {
  constexpr double least_share_when_alone = 0.7;
  return each.name == sharing_probe().name && peak.burst &&
         *peak.burst < least_share_when_alone * peak.ceiling.value_or(0);
}

Measurement run_case(const Case& each, const Setup& setup, double sustained_seconds) {
  Measurement result;
  Peak& peak = result.peak;
  try {
    // Asking NVML takes locks that a copy or a launch would wait for.
    Sensor sensor;
    if (setup.monitor && each.section <= Section::memory)
      sensor = [&] { return setup.monitor->conditions(); };
    if (setup.monitor && !each.spans_gpus) setup.monitor->move_thread_near();
    result = measure(*each.make(setup), sustained_seconds, sensor);
    peak.lower_bound = each.is_lower_bound != nullptr && each.is_lower_bound(setup.gpu, each.precision);
  } catch (const kernels::Unsupported& error) {
    peak = {PeakStatus::not_supported, error.what()};
  } catch (const std::runtime_error& error) {
    peak = {PeakStatus::failed, error.what()};
  }
  peak.unit = each.unit;
  if (each.section == Section::latency && peak.burst) peak.burst = 1 / *peak.burst;
  if (each.section == Section::latency && peak.sustained) peak.sustained = 1 / *peak.sustained;
  if (each.ceiling) peak.ceiling = each.ceiling(setup, peak.clock_hz.value_or(setup.gpu.max_clock_hz));
  constexpr double least_share_of_a_good_kernel = 0.8;
  if (each.is_untried && peak.burst)
    peak.lower_bound |= *peak.burst < least_share_of_a_good_kernel * peak.ceiling.value_or(0);
  peak.datasheet = datasheet(setup.gpu.name, each.datasheet);
  result.shared |= far_below_ceiling(each, peak);
  return result;
}

}  // namespace

const Case& sharing_probe() { return *select(peak_cases(), std::array{std::string("fp32")}).front(); }

std::vector<DevicePeaks> run_cases(const Cases& cases, std::span<const Setup> setups,
                                   double sustained_seconds, const Progress& progress) {
  std::vector<DevicePeaks> devices;
  for (const Setup& setup : setups) devices.push_back({setup.gpu.uuid, setup.gpu.name, {}});
  for (std::size_t done = 0; const Case* each : cases) {
    if (progress) progress(done++, *each);
    std::vector<std::shared_future<Measurement>> results;
    for (const Setup& setup : setups) {
      const auto run = [&] { return run_case(*each, setup, sustained_seconds); };
      results.push_back(each->spans_gpus && !results.empty() ? results.front()
                                                             : std::async(std::launch::async, run).share());
    }
    for (std::size_t index = 0; index < devices.size(); ++index) {
      devices[index].peaks[each->name] = results[index].get().peak;
      devices[index].shared |= results[index].get().shared;
    }
  }
  return devices;
}

void fill_in_peaks(DevicePeaks& device) {
  std::map<std::string, Peak, std::less<>> peaks;
  for (const Case* each : peak_cases()) {
    const auto result = device.peaks.find(each->name);
    if (each->stands_for.empty() || result == device.peaks.end()) continue;
    const auto [peak, added] = peaks.try_emplace(each->stands_for, result->second);
    if (peak->second.status == PeakStatus::not_supported) peak->second = result->second;
  }
  for (const auto& [key, peak] : peaks) device.peaks[key] = peak;
}

}  // namespace flopstat
