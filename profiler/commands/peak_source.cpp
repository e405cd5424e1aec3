#include "commands/peak_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/processes.hpp"
#include "common/profile_folder.hpp"
#include "peaks/peak_cache.hpp"
#include "peaks/peaks_file.hpp"
#include "peaks/suite.hpp"

namespace flopstat {
namespace {

struct Demand {
  DeviceRecord device;
  std::set<std::string_view> peaks;
  bool in_use = false;
};

// Smaller copies take their time in latency, and the link's ceiling will do for them.
void demand_bus(const DeviceRecord& device, Demand& demand) {
  constexpr double least_bytes = 1e8;
  for (const Route route : all_of<Route>) {
    if (bus_peak(route).empty() || !device.transfers || (*device.transfers)[route].bytes < least_bytes)
      continue;
    if (demand.peaks.empty()) demand.device = device;
    demand.peaks.insert(bus_peak(route));
  }
}

void demand_memory(const WorkEstimate& work, Demand& demand) {
  const Estimate& memory = work.groups[Group::memory];
  if (memory.basis == Basis::uncounted) return;
  demand.peaks.insert({dram_read_peak, l2_read_peak});
  // The ceiling will do for fewer writes.
  constexpr double least_share = 0.01;
  if (memory.counts[Counter::dram_write] >
      least_share * demand.device.dram_ceiling * work.seconds.value_or(0))
    demand.peaks.insert({dram_write_peak, dram_copy_peak});
}

std::map<std::string, Demand> demands_by_uuid(const Job& job) {
  std::map<std::string, Demand> demands;
  for_each_process(job, [&](const Process& process) {
    const auto& [profile, estimates] = process;
    for (const DeviceRecord& device : profile.devices)
      demands[device.uuid].in_use |= !profile.process.complete;
    for (std::size_t index = 0; index < estimates.size(); ++index) {
      const DeviceRecord& device = profile.devices[profile.work[index].device];
      Demand& demand = demands[device.uuid];
      if (demand.peaks.empty()) demand.device = device;
      for (const GivenFlops& given : job.given) demand.peaks.insert(name(given.precision));
      const auto& groups = estimates[index].groups;
      demand_memory(estimates[index], demand);
      for (const Precision precision : all_of<Precision>) {
        if (operations(groups[group_of(precision)].counts)[precision] <= 0) continue;
        demand.peaks.insert(name(precision));
        if (gains_by_fp16_sums(Hardware::of(device), precision))
          demand.peaks.insert(peak_name(precision, Sums::fp16));
      }
    }
    for (const DeviceRecord& device : profile.devices) demand_bus(device, demands[device.uuid]);
  });
  std::erase_if(demands, [](const auto& entry) { return entry.second.peaks.empty(); });
  return demands;
}

void take_from_cache(const Demand& demand, DevicePeaks& known) {
  const DevicePeaks cached = cached_peaks(demand.device);
  for (const Case* each : peak_cases()) {
    const auto found = cached.peaks.find(each->name);
    if (demand.peaks.contains(each->stands_for) && found != cached.peaks.end()) known.peaks.insert(*found);
  }
}

// A peak is settled by any of its cases that is more than a lower bound.
Cases cases_to_try(const Demand& demand, DevicePeaks known) {
  fill_in_peaks(known);
  Cases cases = peak_cases();
  std::erase_if(cases, [&](const Case* each) {
    const Peak& peak = known.peaks[each->stands_for];
    return !demand.peaks.contains(each->stands_for) || (peak.burst && !peak.lower_bound) ||
           known.peaks[each->name].burst;
  });
  return cases;
}

std::optional<kernels::Gpu> visible_gpu(const std::string& uuid) {
  const std::vector<kernels::Gpu> gpus = kernels::list_gpus();
  const auto gpu = std::ranges::find(gpus, uuid, &kernels::Gpu::uuid);
  return gpu == gpus.end() ? std::nullopt : std::optional(*gpu);
}

// Throws at the first failure, and leaves what was measured before it. An untried kernel's failure costs only
// its own peak, whose ceiling then stands in.
void measure_the_rest(const Demand& demand, DevicePeaks& known) {
  const Cases cases = cases_to_try(demand, known);
  if (cases.empty()) return;
  const std::optional<kernels::Gpu> gpu = visible_gpu(demand.device.uuid);
  if (!gpu) throw std::runtime_error("that GPU is not visible from here");
  const Setup setup{.gpu = *gpu, .largest_array_bytes = std::size_t{2} << 30U};
  const auto measure = [&](const Case& each) {
    const DevicePeaks fresh = run_cases({&each}, {&setup, 1}, 0).front();
    const Peak& peak = fresh.peaks.at(each.name);
    if (peak.status == PeakStatus::failed && !each.is_untried) throw std::runtime_error(peak.reason);
    if (fresh.shared) throw std::runtime_error("something else is using the GPU");
    cache_peaks(fresh, *gpu);
    if (peak.burst) known.peaks.emplace(each.name, peak);
  };
  // First, so that no memory is taken from a program that is still running.
  measure(sharing_probe());
  for (const Case* each : cases) {
    if (std::ranges::count(cases_to_try(demand, known), each) > 0) measure(*each);
  }
}

DevicePeaks& peaks_of(const DeviceRecord& device, Job& job) {
  const auto known = std::ranges::find(job.peaks, device.uuid, &DevicePeaks::uuid);
  return known != job.peaks.end() ? *known
                                  : job.peaks.emplace_back(DevicePeaks{device.uuid, device.name, {}});
}

}  // namespace

void store_peaks_by_gpu(Job& job) {
  for (const auto& [uuid, demand] : demands_by_uuid(job)) {
    DevicePeaks& known = peaks_of(demand.device, job);
    if (demand.in_use || cases_to_try(demand, known).empty() || uuid.find('/') != std::string::npos) continue;
    take_from_cache(demand, known);
    if (!cases_to_try(demand, known).empty() && !visible_gpu(uuid)) continue;
    const std::string stem = job.folder / (std::string(gpu_peaks_prefix) + uuid);
    if (!make_folder(stem + ".measuring")) continue;
    const RemovedAtEnd turn(stem + ".measuring");
    measure_the_rest(demand, known);
    fill_in_peaks(known);
    replace_file(stem + ".json", peaks_as_json({&known, 1}));
  }
}

void attach_cached_peaks(Job& job, const DeviceRecord& device) {
  DevicePeaks& known = peaks_of(device, job);
  known.peaks.merge(cached_peaks(device).peaks);
  fill_in_peaks(known);
}

void attach_peaks(Job& job) {
  bool added = false;
  for (const auto& [uuid, demand] : demands_by_uuid(job)) {
    DevicePeaks& known = peaks_of(demand.device, job);
    const std::size_t before = known.peaks.size();
    take_from_cache(demand, known);
    try {
      measure_the_rest(demand, known);
    } catch (const std::runtime_error& error) {
      const std::string note =
          fmt::format("Some peaks of {} were not measured: {}.", known.name, error.what());
      if (std::ranges::count(job.notes, note) == 0) job.notes.push_back(note);
    }
    added |= known.peaks.size() > before;
    fill_in_peaks(known);
  }
  try {
    if (added) replace_file(job.folder / peaks_file, peaks_as_json(job.peaks));
  } catch (const std::system_error& error) {
    job.notes.push_back(fmt::format("The peaks were not stored: {}.", error.what()));
  }
}

}  // namespace flopstat
