#include "model/probing.hpp"

#include <algorithm>
#include <utility>

#include "common/likeness.hpp"
#include "model/kind.hpp"

namespace flopstat {
namespace {

// A kernel that has repeated itself this often, and never varied, is taken to do so at any size.
bool is_trusted(const KernelProbing& kernel) {
  constexpr std::uint32_t often = 32;
  return !kernel.has_varied && kernel.repeats >= often;
}

bool is_first_in_its_range(const Kind& filed_under, const Kind& kind) {
  constexpr std::size_t few_ranges = 8;
  return &filed_under != &kind && filed_under.probing.submitted == 0 && kind.parts.size() <= few_ranges;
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

bool needs_every_launch(const Kind& kind) {
  constexpr std::uint64_t where_in_doubt = 16;
  const KernelProbing& kernel = kind.kernel().probing;
  const bool in_doubt = kind.folded || kernel.has_varied || (kernel.is_steered && !is_trusted(kernel));
  return kind.probing.agreeing < std::max(kind.probing.must_agree, in_doubt ? where_in_doubt : 0);
}

bool ProbeChoice::wants(Kind& filed_under, bool is_timed) {
  constexpr std::uint64_t rarest = 256;
  Kind& kind = filed_under.successor();
  KindProbing& probing = kind.probing;
  ++probing.launches;
  if (probing.submitted == 0 || is_first_in_its_range(filed_under, kind)) return true;
  if (!is_timed && needs_every_launch(kind)) return true;
  if (!is_timed && probing.rechecks > 0) {
    --probing.rechecks;
    return true;
  }
  if (probing.launches == probing.submitted + 1) return false;  // one launch gives the undisturbed time
  random_ = (random_ * 6364136223846793005U) + 1442695040888963407U;
  const std::uint64_t one_in =
      is_trusted(kind.kernel().probing) ? 4 * probing.launches : probing.launches / 2;
  return (random_ >> 33U) % std::clamp<std::uint64_t>(one_in, 2, rarest) == 0;
}

void note_probed(Kind& kind, double amount) {
  constexpr std::uint64_t after_a_surprise = 64;
  constexpr std::uint64_t most = 4096;
  KindProbing& probing = kind.probing;
  KernelProbing& kernel = kind.kernel().probing;
  const std::optional<double> before = std::exchange(probing.last_amount, amount);
  ++probing.agreeing;
  if (!before) return;
  if (repeats({.min = std::min(*before, amount), .max = std::max(*before, amount)})) {
    kernel.repeats += kernel.repeats < UINT32_MAX ? 1 : 0;
    return;
  }
  // The next change may be as far off as this one was.
  probing.must_agree = std::clamp(std::max(probing.must_agree, 2 * probing.agreeing), after_a_surprise, most);
  probing.agreeing = 1;
  kernel.has_varied |= !kind.folded && kind.shape->ignored.empty();
}

void check_against_counters(Kind& kind) {
  constexpr std::uint64_t enough_to_repeat = 3;
  KernelProbing& kernel = kind.kernel().probing;
  if (kernel.state != KernelProbing::State::has_copy || kernel.is_steered || kernel.has_varied ||
      kind.folded || kind.probing.agreeing < enough_to_repeat) {
    return;
  }
  const Tallies tallies = kind.pooled();
  const auto read = tallies.find(instruction_pass);
  const ProbeSums probed = kind.pooled_probes();
  // A first launch often meets other data than the rest, so it takes two of each that agree exactly.
  if (read == tallies.end() || read->second.operations.count < 2 ||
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
