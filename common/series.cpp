#include "common/series.hpp"

#include <cmath>

namespace flopstat {
namespace {

void add_scaled(std::vector<double>& into, std::span<const double> bins, double factor) {
  if (factor == 0 || std::isnan(factor)) return;
  into.resize(bins.size());
  for (std::size_t bin = 0; bin < bins.size(); ++bin) into[bin] += bins[bin] * factor;
}

void add_from_calls(Series& series, std::span<const double> bins, std::span<const WorkRecord> records) {
  Operations asked;
  double seconds = 0;
  for (const WorkRecord& work : records) {
    if (!work.call) continue;
    asked[work.call->precision] += work.call->flop * work.time.size();
    seconds += work.time.sum;
  }
  if (seconds == 0) {
    add_scaled(series.uncounted, bins, 1);
    return;
  }
  for (const Precision precision : all_of<Precision>)
    add_scaled(series.operations[precision], bins, asked[precision] / seconds);
}

// False if none of the launches was probed.
bool take_from_probes(EnumArray<Group, Reading>& pooled, std::span<const WorkRecord> records) {
  Reading probed;
  Stats time;
  for (const WorkRecord& work : records) {
    if (work.probes) probed.merge(*work.probes);
    time.merge(work.time);
  }
  if (probed.amounts.count == 0) return false;
  for (const Group group : {Group::vector, Group::tensor})
    pooled[group] = {probed.amounts, time.mean() * probed.amounts.size(), only(probed.counts, group)};
  return true;
}

}  // namespace

void add_to_series(Series& series, std::span<const double> bins, std::span<const WorkRecord> records,
                   HalfCode half) {
  EnumArray<Group, Reading> pooled;
  for (const WorkRecord& work : records) {
    for (const Group group : all_of<Group>) {
      if (const auto& reading = work.readings[group]) pooled[group].merge(*reading);
    }
  }
  const bool is_probed = take_from_probes(pooled, records);
  if (pooled[Group::vector].seconds == 0 || pooled[Group::tensor].seconds == 0) {
    add_from_calls(series, bins, records);
    return;
  }
  Counts per_second;
  for (const Reading& reading : pooled.values) {
    if (reading.seconds > 0) per_second += reading.counts / reading.seconds;
  }
  Operations rates = operations(per_second);
  if (half == HalfCode::no_arithmetic && !is_probed) rates[Precision::fp16] = 0;
  for (const Precision precision : all_of<Precision>) {
    add_scaled(series.operations[precision], bins, rates[precision]);
  }
  add_scaled(series.dram_bytes, bins, per_second[Counter::dram_read] + per_second[Counter::dram_write]);
}

}  // namespace flopstat
