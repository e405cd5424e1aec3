#include "common/tally.hpp"

#include <cmath>

namespace flopstat {
namespace {

std::optional<Tally> read_pass(const Pass& metrics, std::size_t pass,
                               const std::function<double(const std::string&)>& value_of) {
  Tally tally;
  if (pass == instruction_pass) tally.counts[Counter::integer] = unread;
  if (pass == memory_pass) {
    // Chips that share the host's memory have no DRAM counters.
    for (const Counter counter : {Counter::dram_read, Counter::dram_write, Counter::special})
      tally.counts[counter] = unread;
  }
  for (const Metric& metric : metrics) {
    const double value = value_of(metric.name);
    if (group_of(metric.counter) == Group::memory || metric.counter == Counter::integer) {
      tally.counts[metric.counter] = value;  // NaN under MIG
      continue;
    }
    if (!std::isfinite(value) || value < 0) return std::nullopt;
    tally.counts[metric.counter] += value * metric.weight;
    if (metric.ops_per_activity > 0) tally.explained_activity += value / metric.ops_per_activity;
  }
  tally.operations.add(amount(tally.counts, pass == instruction_pass ? Group::vector : Group::tensor));
  tally.l2_bytes.add(amount(tally.counts, Group::memory));
  return tally;
}

}  // namespace

void Tally::merge(const Tally& other) {
  operations.merge(other.operations);
  l2_bytes.merge(other.l2_bytes);
  counts += other.counts;
  explained_activity += other.explained_activity;
  seconds += other.seconds;
}

void merge(Tallies& into, const Tallies& more) {
  for (const auto& [pass, tally] : more) into[pass].merge(tally);
}

std::optional<Sample> make_sample(const Chip& chip, PassSet passes,
                                  const std::function<double(const std::string&)>& value_of) {
  Sample sample;
  for (std::size_t pass = 0; pass < chip.passes.size(); ++pass) {
    if ((passes & just(pass)) == 0) continue;
    const std::optional<Tally> tally = read_pass(chip.passes[pass], pass, value_of);
    if (!tally) return std::nullopt;
    if (pass != instruction_pass) {
      if (tally->counts[Counter::nanoseconds] == 0) return std::nullopt;
      sample.seconds = tally->counts[Counter::nanoseconds] * 1e-9;
    }
    sample.passes[pass] = *tally;
  }
  return sample;
}

PassSet missing_tensor_passes(const Chip& chip, const Tallies& tallies) {
  const auto first = tallies.find(memory_pass);
  if (first == tallies.end()) return just(memory_pass);
  const double activity = first->second.counts[Counter::tensor_activity] / first->second.launches();
  PassSet missing = all_passes(chip) & ~just(instruction_pass);
  double explained = 0;
  for (const auto& [pass, tally] : tallies) {
    missing &= ~just(pass);
    explained += tally.explained_activity / tally.launches();
  }
  const bool all_explained = activity <= 0 || std::abs(activity - explained) <= 1e-3 * activity;
  return all_explained ? 0 : missing;
}

std::size_t main_pass(const Tallies& tallies) {
  std::size_t main = instruction_pass;
  double most = 0;
  for (const auto& [pass, tally] : tallies) {
    if (pass == instruction_pass || tally.operations.mean() <= most) continue;
    main = pass;
    most = tally.operations.mean();
  }
  return main;
}

}  // namespace flopstat
