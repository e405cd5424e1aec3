#include "analysis/figures.hpp"

#include <numeric>
#include <utility>

namespace flopstat {

void Figures::merge(const Figures& other) {
  launches += other.launches;
  lost += other.lost;
  untraced += other.untraced;
  seconds_variance += other.seconds_variance;
  time.merge(other.time);
  seconds += other.seconds;
  counted_seconds += other.counted_seconds;
  tensor_seconds += other.tensor_seconds;
  memory_seconds += other.memory_seconds;
  given_seconds += other.given_seconds;
  communication_seconds += other.communication_seconds;
  sampled |= other.sampled;
  launches_in_calls += other.launches_in_calls;
  launches_from_calls += other.launches_from_calls;
  seconds_from_calls += other.seconds_from_calls;
  seconds_without_vector += other.seconds_without_vector;
  launches_from_probes += other.launches_from_probes;
  seconds_with_probes += other.seconds_with_probes;
  not_probed.insert(other.not_probed.begin(), other.not_probed.end());
  overhead_possible += other.overhead_possible;
  untimed |= other.untimed;
  counts += other.counts;
  for (const Group group : all_of<Group>) {
    basis[group] = std::min(basis[group], other.basis[group]);
    error[group] += other.error[group];
  }
  sharing_error += other.sharing_error;
  fp16_is_upper_bound |= other.fp16_is_upper_bound;
  for (const auto& [skip_reason, uncounted] : other.uncounted_seconds)
    uncounted_seconds[skip_reason] += uncounted;
  for (const Precision precision : all_of<Precision>) {
    seconds_at_peak[precision] += other.seconds_at_peak[precision];
    given[precision] += other.given[precision];
    useful[precision] += other.useful[precision];
    model[precision] += other.model[precision];
    best_rate[precision] = std::max(best_rate[precision], other.best_rate[precision]);
    against_ceiling[precision] |= other.against_ceiling[precision];
  }
  peak_unknown |= other.peak_unknown;
  judgement.merge(other.judgement);
}

Figures Figures::part(double of_seconds, double of_work) const {
  Figures share = *this;
  for (double* each : {&share.seconds_variance, &share.seconds, &share.counted_seconds, &share.tensor_seconds,
                       &share.memory_seconds, &share.given_seconds, &share.communication_seconds,
                       &share.overhead_possible, &share.seconds_from_calls, &share.seconds_without_vector,
                       &share.seconds_with_probes, &share.judgement.cached_seconds})
    *each *= of_seconds;
  for (auto& [skip_reason, uncounted] : share.uncounted_seconds) uncounted *= of_seconds;
  const auto scale = [](auto& array, double factor) {
    for (double& value : array.values) value *= factor;
  };
  scale(share.judgement.seconds, of_seconds);
  scale(share.judgement.seconds_to_win, of_seconds);
  scale(share.judgement.seconds_at_roof, of_work);
  scale(share.counts, of_work);
  scale(share.error, of_work);
  for (Operations* each : {&share.given, &share.useful, &share.model, &share.seconds_at_peak})
    scale(*each, of_work);
  share.sharing_error *= of_work;
  return share;
}

bool Figures::has_instructions() const {
  return measured(Group::vector) && launches_from_calls == 0 &&
         counts[Counter::asked_fp64] + counts[Counter::asked_fp32] + counts[Counter::asked_fp16] == 0;
}

std::optional<std::string_view> Figures::source() const {
  if (flop_basis() == Basis::given || given_seconds > 0) return "given";
  if (launches_from_calls > 0) return "call";
  if (launches_from_probes > 0) return "probes";
  const bool any = (launches > 0 && flop_basis() != Basis::uncounted) || !precisions().empty();
  return any ? std::optional("counters") : std::nullopt;
}

double Figures::counted_fraction() const {
  return seconds > 0 ? std::min(counted_seconds / seconds, 1.0) : 0;
}

double Figures::known_seconds(Precision precision) const {
  return given_seconds + (group_of(precision) == Group::vector ? counted_seconds : tensor_seconds);
}

Operations Figures::done() const {
  Operations all = operations(counts);
  for (const Precision precision : all_of<Precision>) all[precision] += given[precision];
  return all;
}

std::optional<double> Figures::relative_error() const {
  const double total = amount(counts, Group::vector) + amount(counts, Group::tensor);
  if (counted_seconds == 0 && amount(counts, Group::tensor) == 0) return std::nullopt;
  return total == 0 ? 0 : (error[Group::vector] + error[Group::tensor] + sharing_error) / total;
}

std::optional<double> Figures::percent_of_peak() const {
  if (flop_basis() == Basis::uncounted || !timed() || peak_unknown) return std::nullopt;
  return 100 * std::accumulate(seconds_at_peak.values.begin(), seconds_at_peak.values.end(), 0.0) / seconds;
}

bool Figures::uses_a_ceiling() const { return std::ranges::count(against_ceiling.values, true) > 0; }

std::vector<Precision> Figures::precisions() const {
  const Operations all = done();
  std::vector<Precision> used;
  std::ranges::copy_if(all_of<Precision>, std::back_inserter(used),
                       [&](Precision each) { return all[each] > 0; });
  std::ranges::stable_sort(used, std::greater{}, [&](Precision each) {
    return std::pair(peak_unknown ? 0 : seconds_at_peak[each], all[each]);
  });
  return used;
}

std::vector<Precision> Figures::known_precisions() const {
  std::vector<Precision> used = precisions();
  std::erase_if(used, [&](Precision each) { return !known(group_of(each)); });
  return used;
}

}  // namespace flopstat
