#include "model/probing.hpp"

#include <algorithm>

#include "common/likeness.hpp"
#include "model/launch_group.hpp"

namespace flopstat {
namespace {

// A kernel that has repeated itself this often, and never varied, is taken to do so at any size.
bool is_trusted(const KernelProbing& kernel) {
  constexpr std::uint32_t often = 32;
  return !kernel.has_varied && kernel.repeats >= often;
}

bool is_first_in_its_range(const LaunchGroup& filed_under, const LaunchGroup& launch_group) {
  constexpr std::size_t few_ranges = 8;
  return &filed_under != &launch_group && filed_under.probing.submitted == 0 &&
         launch_group.parts.size() <= few_ranges;
}

void note_per_thread(KernelProbing& kernel, double amount, double threads) {
  constexpr std::uint64_t enough = 32;
  // A launch group that stands for a size knows only its mean, and the last block may be part empty.
  constexpr double widest_spread = 1.3;
  if (threads == 0) return;
  kernel.per_thread.add(amount / threads);
  kernel.is_proportional = kernel.per_thread.count >= enough && !kernel.has_varied &&
                           kernel.per_thread.max <= widest_spread * kernel.per_thread.min;
}

}  // namespace

void ProbedReplays::add(std::uint32_t correlation) {
  constexpr std::size_t deeper_than_any_queue = 1U << 16U;
  if (awaited_.size() == deeper_than_any_queue) recorded(awaited_.front());
  awaited_.push_back(correlation);
}

void ProbedReplays::recorded(std::uint32_t correlation) {
  for (; !awaited_.empty() && awaited_.front() <= correlation; awaited_.pop_front()) ++recorded_;
}

double ProbedReplays::share_without_records() const {
  return awaited_.empty()
             ? 0
             : static_cast<double>(awaited_.size()) / static_cast<double>(awaited_.size() + recorded_);
}

void ProbedReplays::expect_node(std::uint32_t correlation, ProbedLaunch& launch) {
  nodes_[{correlation, launch.launch_group}] = &launch;
}

ProbedLaunch* ProbedReplays::take_node(std::uint32_t correlation, const LaunchGroup& launch_group) {
  const auto entry = nodes_.extract({correlation, &launch_group});
  return entry ? entry.mapped() : nullptr;
}

bool needs_every_launch(const LaunchGroup& launch_group) {
  constexpr std::uint64_t where_in_doubt = 16;
  const KernelProbing& kernel = launch_group.kernel().probing;
  if (kernel.samples_sizes && kernel.is_proportional && launch_group.shape->stands_for_a_size()) return false;
  const bool in_doubt =
      launch_group.is_overflow || kernel.has_varied || (kernel.is_steered && !is_trusted(kernel));
  return launch_group.probing.agreeing <
         std::max(launch_group.probing.must_agree, in_doubt ? where_in_doubt : 0);
}

bool ProbeChoice::wants(LaunchGroup& filed_under, bool is_timed) {
  LaunchGroup& launch_group = filed_under.successor();
  GroupProbing& probing = launch_group.probing;
  ++probing.launches;
  if (probing.submitted == 0 || is_first_in_its_range(filed_under, launch_group)) return true;
  if (!is_timed && needs_every_launch(launch_group)) return true;
  if (!is_timed && probing.rechecks > 0) {
    --probing.rechecks;
    return true;
  }
  if (probing.launches == probing.submitted + 1) return false;  // one launch gives the undisturbed time
  return random_.one_in(probing_odds(launch_group));
}

bool awaits_a_launch(LaunchGroup& filed_under) {
  const LaunchGroup& launch_group = filed_under.successor();
  const GroupProbing& probing = launch_group.probing;
  return probing.submitted == 0 || is_first_in_its_range(filed_under, launch_group) || probing.rechecks > 0 ||
         needs_every_launch(launch_group) || probing.launches == probing.submitted;
}

std::uint16_t probing_odds(const LaunchGroup& launch_group) {
  const std::uint64_t launches = launch_group.probing.launches;
  const bool repeats = is_trusted(launch_group.kernel().probing) && !launch_group.is_overflow;
  return static_cast<std::uint16_t>(
      std::clamp<std::uint64_t>(repeats ? 4 * launches : launches / 2, 2, longest_odds));
}

void note_probed(LaunchGroup& launch_group, double amount) {
  constexpr std::uint64_t after_a_surprise = 64;
  constexpr std::uint64_t most = 4096;
  GroupProbing& probing = launch_group.probing;
  KernelProbing& kernel = launch_group.kernel().probing;
  note_per_thread(kernel, amount, launch_group.shape->threads());
  const std::optional<double> before = probing.repeated;
  if (!before) probing.repeated = amount;
  ++probing.agreeing;
  if (!before) return;
  if (repeats({.min = std::min(*before, amount), .max = std::max(*before, amount)})) {
    kernel.repeats += kernel.repeats < UINT32_MAX ? 1 : 0;
    return;
  }
  // The next change may be as far off as this one was.
  probing.must_agree = std::clamp(std::max(probing.must_agree, 2 * probing.agreeing), after_a_surprise, most);
  probing.agreeing = 1;
  probing.repeated = amount;
  kernel.has_varied |= !launch_group.is_overflow && launch_group.shape->ignored.empty();
}

void check_against_counters(LaunchGroup& launch_group) {
  constexpr std::uint64_t enough_to_repeat = 3;
  KernelProbing& kernel = launch_group.kernel().probing;
  if (kernel.state != KernelProbing::State::has_copy || kernel.is_steered || kernel.has_varied ||
      launch_group.is_overflow || launch_group.probing.agreeing < enough_to_repeat) {
    return;
  }
  const SumsByPass sums_by_pass = launch_group.pooled();
  const auto read = sums_by_pass.find(instruction_pass);
  const ProbeSums probed = launch_group.pooled_probes();
  // A first launch often meets other data than the rest, so it takes two of each that agree exactly.
  if (read == sums_by_pass.end() || read->second.operations.count < 2 ||
      probed.amounts.min != probed.amounts.max ||
      read->second.operations.min != read->second.operations.max) {
    return;
  }
  const auto total = [](const Counts& counts) {
    // The counters see no atomics, and take some moves for half-precision arithmetic.
    const Operations done = operations(counts);
    return done[Precision::fp32] + done[Precision::fp64] - counts[Counter::atomic_fp32] -
           counts[Counter::atomic_fp64];
  };
  if (probed.counts[Counter::asked_fp32] + probed.counts[Counter::asked_fp64] > 0) return;
  const double by_probes = total(probed.counts) / probed.amounts.size();
  const double by_counters = total(read->second.counts) / read->second.launches();
  if (repeats({.min = std::min(by_probes, by_counters), .max = std::max(by_probes, by_counters)})) return;
  kernel = {.refusal = "counted otherwise with probes than with the counters", .is_disproved = true};
}

}  // namespace flopstat
