#include "common/counter_sums.hpp"

#include <cmath>

namespace flopstat {
namespace {

std::optional<CounterSums> read_pass(const Pass& metrics, std::size_t pass,
                                     const std::function<double(const std::string&)>& value_of) {
  CounterSums counter_sums;
  if (pass == instruction_pass) counter_sums.counts[Counter::integer] = unread;
  if (pass == memory_pass) {
    // Not every CUPTI has them for every chip.
    for (const Counter counter : {Counter::dram_read, Counter::dram_write, Counter::special})
      counter_sums.counts[counter] = unread;
  }
  for (const Metric& metric : metrics) {
    const double value = value_of(metric.name);
    if (group_of(metric.counter) == Group::memory || metric.counter == Counter::integer) {
      counter_sums.counts[metric.counter] = value * metric.weight;  // NaN under MIG
      continue;
    }
    if (!std::isfinite(value) || value < 0) return std::nullopt;
    counter_sums.counts[metric.counter] += value * metric.weight;
    if (metric.ops_per_activity > 0) counter_sums.explained_activity += value / metric.ops_per_activity;
  }
  counter_sums.operations.add(
      amount(counter_sums.counts, pass == instruction_pass ? Group::vector : Group::tensor));
  counter_sums.l2_bytes.add(amount(counter_sums.counts, Group::memory));
  return counter_sums;
}

}  // namespace

void CounterSums::merge(const CounterSums& other) {
  operations.merge(other.operations);
  l2_bytes.merge(other.l2_bytes);
  counts += other.counts;
  explained_activity += other.explained_activity;
  seconds += other.seconds;
  search.by_call |= other.search.by_call;
  search.by_code |= other.search.by_code;
  search.all |= other.search.all;
}

void merge(SumsByPass& into, const SumsByPass& more) {
  for (const auto& [pass, counter_sums] : more) into[pass].merge(counter_sums);
}

std::optional<Sample> make_sample(const Chip& chip, PassSet passes,
                                  const std::function<double(const std::string&)>& value_of) {
  Sample sample;
  for (std::size_t pass = 0; pass < chip.passes.size(); ++pass) {
    if ((passes & just(pass)) == 0) continue;
    const std::optional<CounterSums> counter_sums = read_pass(chip.passes[pass], pass, value_of);
    if (!counter_sums) return std::nullopt;
    if (pass != instruction_pass) {
      if (counter_sums->counts[Counter::nanoseconds] == 0) return std::nullopt;
      sample.seconds = counter_sums->counts[Counter::nanoseconds] * 1e-9;
    }
    sample.passes[pass] = *counter_sums;
    const PassSet all = all_passes(chip) & ~just(instruction_pass);
    if (pass == memory_pass) sample.passes[pass].search = {.by_code = all, .all = all};
  }
  return sample;
}

PassSet missing_tensor_passes(const SumsByPass& sums_by_pass) {
  const auto first = sums_by_pass.find(memory_pass);
  if (first == sums_by_pass.end()) return just(memory_pass);
  const double activity = first->second.counts[Counter::tensor_activity] / first->second.launches();
  PassSet unread_passes = ~PassSet{0};
  PassSet with_operations = 0;
  double explained = 0;
  for (const auto& [pass, counter_sums] : sums_by_pass) {
    unread_passes &= ~just(pass);
    if (pass != instruction_pass && counter_sums.operations.max > 0) with_operations |= just(pass);
    explained += counter_sums.explained_activity / counter_sums.launches();
  }
  const TensorSearch& search = first->second.search;
  if (activity <= 0 || std::abs(activity - explained) <= 1e-3 * activity) return 0;
  if ((with_operations & search.by_call) != 0) return 0;
  for (const PassSet passes : {search.by_call, search.by_code}) {
    if ((passes & unread_passes) != 0) return passes & unread_passes;
  }
  return with_operations != 0 ? 0 : search.all & unread_passes;
}

std::size_t main_pass(const SumsByPass& sums_by_pass) {
  std::size_t main = instruction_pass;
  double most = 0;
  for (const auto& [pass, counter_sums] : sums_by_pass) {
    if (pass == instruction_pass || counter_sums.operations.mean() <= most) continue;
    main = pass;
    most = counter_sums.operations.mean();
  }
  return main;
}

}  // namespace flopstat
