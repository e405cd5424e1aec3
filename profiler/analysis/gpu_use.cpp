#include "analysis/gpu_use.hpp"

#include <algorithm>
#include <cmath>

namespace flopstat {
namespace {

// Processes that share a GPU read one counter.
double joules_covered(std::vector<EnergySpan> spans) {
  std::ranges::sort(spans, {}, &EnergySpan::first_joules);
  double joules = 0;
  double reached = 0;
  for (const EnergySpan& span : spans) {
    joules += std::max(span.last_joules - std::max(span.first_joules, reached), 0.0);
    reached = std::max(reached, span.last_joules);
  }
  return joules;
}

}  // namespace

std::vector<Throttle> GpuUse::lasting_throttles() const {
  std::vector<Throttle> reasons;
  for (const Throttle reason : all_of<Throttle>) {
    if (throttled[reason] > 0 && throttled[reason] >= clock_hz.count / 10) reasons.push_back(reason);
  }
  std::ranges::stable_sort(reasons, std::greater{}, [&](Throttle reason) { return throttled[reason]; });
  return reasons;
}

void GpuUseMeter::add(const DeviceRecord& device, std::span<const DevicePeaks> peaks) {
  const Vitals& vitals = device.vitals;
  use_.clock_hz.merge(vitals.clock_hz);
  for (const Throttle reason : all_of<Throttle>) use_.throttled[reason] += vitals.throttled[reason];
  if (vitals.energy) energy_by_gpu_[device.uuid].push_back(*vitals.energy);
  energy_missing_ |= !vitals.energy;
  if (vitals.activity.seconds > 0) {
    const auto [gpu, is_new] = estimated_gpus_.try_emplace(device.uuid, device);
    gpu->second.series = {};
    if (!is_new) gpu->second.vitals.activity.add(vitals.activity);
  }

  if (!device.transfers || !use_.routes) {
    use_.routes.reset();
    return;
  }
  for (const Route route : all_of<Route>) {
    const Transfers& more = (*device.transfers)[route];
    if (more.copies == 0) continue;
    RouteUse& sum = (*use_.routes)[route];
    sum.transfers.copies += more.copies;
    sum.transfers.bytes += more.bytes;
    sum.transfers.seconds += more.seconds;
    const std::optional<Roof> bus = bus_roof(device, route, peaks);
    seconds_at_bus_peak_[route] += bus ? more.bytes / bus->rate : unread;
    sum.against_ceiling |= bus && !bus->measured;
  }
}

GpuUse GpuUseMeter::total() const {
  GpuUse use = use_;
  double joules = 0;
  for (const auto& [gpu, spans] : energy_by_gpu_) joules += joules_covered(spans);
  // The counter does not move in a very short run.
  if (!energy_missing_ && joules > 0) use.joules = joules;
  for (const auto& [uuid, gpu] : estimated_gpus_)
    (use.estimate ? *use.estimate : use.estimate.emplace())
        .add(estimate_from_pipes(gpu, gpu.vitals.activity));
  if (!use.routes) return use;
  for (const Route route : all_of<Route>) {
    RouteUse& each = (*use.routes)[route];
    const double percent = 100 * seconds_at_bus_peak_[route] / each.transfers.seconds;
    if (std::isfinite(percent)) each.percent_of_bus = percent;
  }
  return use;
}

}  // namespace flopstat
