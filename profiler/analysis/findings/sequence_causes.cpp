#include "analysis/findings/sequence_causes.hpp"

#include <fmt/format.h>

#include <cmath>

#include "reporters/words.hpp"

namespace flopstat {
namespace {

// Fewer are start-up, or chance.
constexpr std::uint64_t fewest_times = 16;

// "2,900 times a step", or with no steps "2,900 times".
std::string how_often(const DeviceRecord& device, std::uint64_t times) {
  if (!device.steps) return counted(times, "time", "times");
  const double each = static_cast<double>(times) / device.steps->seconds.size();
  if (each < 0.75) return fmt::format("once in {:.0f} steps", std::max(1 / each, 2.0));
  return each < 1.5 ? "once a step" : grouped(each) + " times a step";
}

std::string mean_of(const Occurrences& each) {
  return duration(each.seconds / static_cast<double>(std::max<std::uint64_t>(each.times, 1)));
}

SequenceLoss loss(Cause cause, const DeviceRecord& device, double seconds, Site site) {
  seconds *= all_steps_for_each_measured(device);
  return {cause, seconds, device.steps ? seconds : 0, std::move(site)};
}

SequenceLoss host_bound(const DeviceRecord& device, const SequenceRecord& sequence, const GpuLoad& load) {
  // The GPU itself takes about this long between two kernels that were queued in time.
  constexpr double least_gap = 2e-6;
  const Occurrences& gaps = sequence.gaps[Gap::launch];
  const Occurrences& stalls = sequence.gaps[Gap::stall];
  const double launching = gaps.times < fewest_times
                               ? 0
                               : std::max(gaps.seconds - (least_gap * static_cast<double>(gaps.times)), 0.0);
  // Without steps, nothing tells a stall from start-up.
  const double stalled = device.steps ? stalls.seconds : 0;
  if (stalled > launching) {
    return loss(Cause::host_bound, device, launching + stalled,
                {stalls.range, stalls.symbol, "",
                 fmt::format("The GPU waits {} for the host, {}, most of all before this kernel.",
                             mean_of(stalls), how_often(device, stalls.times)),
                 "overlap the host's work before it"});
  }
  return loss(
      Cause::host_bound, device, launching + stalled,
      {gaps.range, "", "",
       fmt::format("The GPU waits {} for the next launch, {}.", mean_of(gaps), how_often(device, gaps.times)),
       load.in_graphs
           ? "queue the next graph sooner"
           : counted(static_cast<std::uint64_t>(std::llrint(load.launches)), "launch", "launches") +
                 ": try CUDA graphs"});
}

SequenceLoss sync(const DeviceRecord& device, const SequenceRecord& sequence) {
  const Occurrences& reads = sequence.gaps[Gap::read_back];
  return loss(Cause::sync, device, reads.times < fewest_times ? 0 : reads.seconds,
              {reads.range, reads.symbol, "",
               fmt::format("The host reads a result back {}, and the GPU then waits {}.",
                           how_often(device, reads.times), mean_of(reads)),
               "call .item() or the like less"});
}

std::string advice_on_copies(const Transfers& copies, std::optional<double> link_ceiling) {
  constexpr double small_copy = 65536;
  if (copies.bytes < small_copy * static_cast<double>(copies.copies)) return "batch the small copies";
  // Pinned memory reaches over three quarters of it.
  const bool is_slow = link_ceiling && copies.bytes < 0.5 * *link_ceiling * copies.seconds;
  return is_slow ? "pin the memory, overlap copies" : "overlap copies with kernels";
}

SequenceLoss transfer(const DeviceRecord& device, const SequenceRecord& sequence, double busy_seconds) {
  const EnumArray<Route, Transfers> routes = device.transfers.value_or(EnumArray<Route, Transfers>{});
  const bool mostly_in = routes[Route::to_device].seconds >= routes[Route::to_host].seconds;
  const Transfers& copies = routes[mostly_in ? Route::to_device : Route::to_host];
  const Occurrences& gaps = sequence.gaps[mostly_in ? Gap::copy_to_device : Gap::copy_to_host];
  const std::string_view way = mostly_in ? "to the GPU" : "to the host";
  if (copies.seconds == 0) return {Cause::transfer};
  SequenceLoss result = loss(
      Cause::transfer, device,
      sequence.gaps[Gap::copy_to_device].seconds + sequence.gaps[Gap::copy_to_host].seconds,
      {gaps.range, "", fmt::format("copies {}", way),
       fmt::format("{} {} moved {} at {}, with no kernel running.", counted(copies.copies, "copy", "copies"),
                   way, scaled(copies.bytes, "B"), scaled(copies.bytes / copies.seconds, "B/s")),
       advice_on_copies(copies, device.vitals.link_ceiling)});
  // Kernels can hide no more than their own time, and copies both ways can overlap.
  const double all = routes[Route::to_device].seconds + routes[Route::to_host].seconds;
  result.seconds =
      std::clamp(result.seconds + sequence.outer_copy_seconds, copies.seconds - busy_seconds, all);
  return result;
}

SequenceLoss chains(const DeviceRecord& device, const SequenceRecord& sequence) {
  const Occurrences& chained = sequence.chained;
  return loss(Cause::unfused, device, chained.times < fewest_times ? 0 : chained.seconds,
              {chained.range, "", "elementwise kernels",
               fmt::format("One elementwise kernel follows another {}, and each goes through memory.",
                           how_often(device, chained.times)),
               "fuse them, as torch.compile does"});
}

}  // namespace

double all_steps_for_each_measured(const DeviceRecord& device) {
  return device.steps ? static_cast<double>(device.steps->steps) / device.steps->seconds.size() : 1;
}

std::vector<SequenceLoss> losses_in_sequence(const DeviceRecord& device, const GpuLoad& load) {
  const SequenceRecord sequence = device.sequence.value_or(SequenceRecord{});
  return {host_bound(device, sequence, load), sync(device, sequence),
          transfer(device, sequence, load.busy_seconds), chains(device, sequence)};
}

}  // namespace flopstat
