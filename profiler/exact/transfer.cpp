#include "exact/transfer.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "common/likeness.hpp"
#include "exact/sharing.hpp"

namespace flopstat {
namespace {

constexpr double margin_of_other_arguments = 0.02;
constexpr std::size_t arguments_that_prove_no_effect = 3;
constexpr double widest_margin = 0.25;
// Caches and clocks can double a duration, and so can each kernel that runs beside it.
constexpr double largest_change_without_work = 2;

// How far a match's launches are from being interchangeable. All are relative.
struct Variation {
  bool steady = true;
  double between_launches = 0;
  double between_runs = 0;  // in duration, where that is more than noise
  bool other_work = false;  // the durations leave no doubt
};

// The memory pass times launches with no tracing, and so shows what tracing added.
void remove_tracing_overhead(const Match& match, const CounterSums& untraced) {
  const double overhead = match.timed.time.mean() - (untraced.seconds / untraced.launches());
  for (WorkRecord* work : match.records) {
    if (work->time.count > 0)
      work->remove_overhead(std::clamp(overhead, 0.0, std::min(work->overhead_possible, work->time.min / 2)));
  }
}

Variation variation_of(const Match& match, const SumsByPass& sums_by_pass, double overlap) {
  Variation variation;
  Stats time;
  for (const WorkRecord* work : match.records) time.merge(work->time);
  if (time.sum > 0) variation.between_launches = 2 * time.deviation() / time.mean();
  for (const auto& [pass, counter_sums] : sums_by_pass) {
    const Stats& amounts = counter_sums.operations;
    variation.steady &= steady(amounts);
    if (amounts.sum > 0)
      variation.between_launches =
          std::max(variation.between_launches, (amounts.max - amounts.min) / amounts.mean());
  }
  const auto untraced = sums_by_pass.find(memory_pass);
  if (untraced == sums_by_pass.end() || time.sum == 0) return variation;
  const double seconds = untraced->second.seconds / untraced->second.launches();
  if (!similar_duration(time.mean(), seconds, counter_overhead))
    variation.between_runs = std::abs((time.mean() / seconds) - 1);
  const double reach = largest_change_without_work * (time.mean() > seconds ? overlap : 1);
  variation.other_work = !within_factor(time.mean(), seconds, reach, counter_overhead);
  return variation;
}

// Nothing if the counting run counted the very launches that were timed.
std::optional<double> margin_of(const Match& match, const Side& side, const Variation& variation) {
  const auto timed = static_cast<double>(match.timed.launches);
  const auto launched = static_cast<double>(side.launches);
  const double gap = (std::abs(timed - launched) + launched - side.counter_sums.launches()) / timed;
  const bool same_arguments = !match.pooled || side.fingerprint == match.timed.fingerprint;
  const bool no_effect = variation.steady && side.argument_sets >= arguments_that_prove_no_effect;
  const bool same_work = gap == 0 && same_arguments && variation.steady;
  const double margin = (gap * variation.between_launches) + (same_work ? 0 : variation.between_runs) +
                        (same_arguments || no_effect ? 0 : margin_of_other_arguments);
  return gap > 0 || margin > 0 ? std::optional(margin) : std::nullopt;
}

// What a pass read, scaled to the launches that were timed.
Reading reading_of(const Match& match, std::size_t pass, Group group, const Variation& variation) {
  const Side& side = match.counted.at(pass);
  const double scale = static_cast<double>(match.timed.launches) / side.counter_sums.launches();
  return {group == Group::memory ? side.counter_sums.l2_bytes : side.counter_sums.operations, 0,
          only(side.counter_sums.counts, group) * scale, margin_of(match, side, variation)};
}

EnumArray<Group, std::optional<Reading>> readings_of(const Match& match, const SumsByPass& sums_by_pass,
                                                     const Variation& variation) {
  EnumArray<Group, std::optional<Reading>> readings;
  if (sums_by_pass.contains(instruction_pass))
    readings[Group::vector] = reading_of(match, instruction_pass, Group::vector, variation);
  if (!sums_by_pass.contains(memory_pass)) return readings;
  readings[Group::memory] = reading_of(match, memory_pass, Group::memory, variation);
  if (!match.may_use_tensor() || missing_tensor_passes(sums_by_pass) != 0) return readings;
  const std::size_t main = std::max(main_pass(sums_by_pass), memory_pass);
  Reading tensor = reading_of(match, main, Group::tensor, variation);
  for (const auto& [pass, counter_sums] : sums_by_pass) {
    if (pass == instruction_pass || pass == main) continue;
    const Reading other = reading_of(match, pass, Group::tensor, variation);
    tensor.counts += other.counts;
    tensor.margin = std::max(tensor.margin, other.margin);
  }
  readings[Group::tensor] = tensor;
  return readings;
}

// What the passes that make up a group's reading read in one part of a match.
Reading reading_of_part(const Match& part, const Reading& total, Group group, std::size_t main_tensor_pass) {
  const std::size_t main =
      EnumArray<Group, std::size_t>{{instruction_pass, main_tensor_pass, memory_pass}}[group];
  const CounterSums& counter_sums = part.counted.at(main).counter_sums;
  Reading reading{.amounts = group == Group::memory ? counter_sums.l2_bytes : counter_sums.operations,
                  .margin = total.margin};
  for (const auto& [pass, side] : part.counted) {
    if (pass == main || (group == Group::tensor && pass != instruction_pass))
      reading.counts += only(side.counter_sums.counts, group);
  }
  return reading;
}

// Each range gets what was counted in it. The other launches share what is left.
void share_among(const std::vector<Match>& parts, Reading total, Group group, std::size_t main_tensor_pass,
                 const Variation& variation) {
  const std::vector<WorkRecord*>& rest = parts.back().records;
  for (const Match& part : std::span(parts).first(parts.size() - 1)) {
    const Reading own = reading_of_part(part, total, group, main_tensor_pass);
    share_out(part.records, own, group, variation.steady || steady(own.amounts));
    total.counts += own.counts * -1;
  }
  for (double& left : total.counts.values) left = std::max(left, 0.0);
  const bool one_range =
      std::ranges::all_of(rest, [&](const WorkRecord* work) { return work->range == rest.front()->range; });
  // Time is then the only guide to each range's share.
  if (!variation.steady && !one_range)
    total.margin = std::max(total.margin.value_or(0), std::min(variation.between_launches, 1.0));
  share_out(rest, total, group, variation.steady);
}

SkipReason skip_reason_of(const Match& match) {
  if (match.timed.skip_reason != SkipReason::unmatched && match.timed.skip_reason != SkipReason::graph)
    return match.timed.skip_reason;
  for (const auto& [pass, side] : match.counted) {
    if (side.counter_sums.launches() > 0) continue;
    if (side.skip_reason == SkipReason::graph) return SkipReason::not_unrolled;
    return side.skip_reason == SkipReason::unmatched ? SkipReason::no_counters
                                                     : side.skip_reason;  // its window failed
  }
  return SkipReason::unmatched;
}

}  // namespace

void transfer_counts(const Match& match, double overlap) {
  if (match.timed.launches == 0) return;
  const SumsByPass sums_by_pass = match.sums_by_pass();
  if (sums_by_pass.contains(memory_pass)) remove_tracing_overhead(match, sums_by_pass.at(memory_pass));
  const Variation variation = variation_of(match, sums_by_pass, overlap);
  SkipReason skip_reason = skip_reason_of(match);
  const auto readings = readings_of(match, sums_by_pass, variation);
  if (match.may_use_tensor()) {
    for (WorkRecord* work : match.records) work->readings[Group::tensor].reset();
  }
  const std::vector<Match> parts = divide_by_range(match);
  for (const Group group : all_of<Group>) {
    const std::optional<Reading>& total = readings[group];
    if (!total) continue;
    if (variation.other_work || total->margin > widest_margin) {
      skip_reason = SkipReason::unrepeatable;
    } else {
      share_among(parts, *total, group, std::max(main_pass(sums_by_pass), memory_pass), variation);
    }
  }
  for (WorkRecord* work : match.records) work->skip_reason = skip_reason;
}

}  // namespace flopstat
