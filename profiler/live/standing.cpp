#include "live/standing.hpp"

#include <algorithm>

#include "analysis/job_time.hpp"
#include "analysis/work_figures.hpp"

namespace flopstat {
namespace {

Done done_in(const Figures& figures) {
  return {.launches = static_cast<double>(figures.launches),
          .seconds = figures.seconds,
          .counted_seconds = figures.counted_seconds,
          .tensor_seconds = figures.tensor_seconds,
          .memory_seconds = figures.known(Group::memory) ? figures.seconds : 0,
          .operations = figures.done(),
          .dram_read = figures.counts[Counter::dram_read],
          .dram_write = figures.counts[Counter::dram_write],
          .fp16_is_upper_bound = figures.fp16_is_upper_bound};
}

std::uint64_t samples_in(const WorkRecord& work) {
  std::uint64_t samples = 0;
  for (const std::optional<Reading>& reading : work.readings.values)
    samples += reading ? reading->amounts.count : 0;
  return samples;
}

// The seconds that were unknown have become known, or the reverse.
bool changes_basis(const Done& change) {
  const auto is_outside = [&](double known) { return known < -1e-9 || known > change.seconds + 1e-9; };
  return std::ranges::any_of(std::array{change.counted_seconds, change.tensor_seconds, change.memory_seconds},
                             is_outside);
}

// A new sample revises the counts of all earlier launches, which is no new work. The new time is then taken
// at the shape's mean rate.
Done work_since(const GpuStanding::Shape& before, const GpuStanding::Shape& after) {
  Done change = after.done;
  change.add(before.done, -1);
  if (change.launches <= 0 || change.seconds <= 0) return {};
  const bool shrank = std::ranges::any_of(change.operations.values, [](double count) { return count < 0; }) ||
                      change.dram_read < 0 || change.dram_write < 0;
  if (before.samples == after.samples && !shrank && !changes_basis(change)) return change;
  Done at_mean_rate;
  at_mean_rate.add(after.done, change.seconds / after.done.seconds);
  at_mean_rate.launches = change.launches;
  return at_mean_rate;
}

}  // namespace

void Done::add(const Done& other, double factor) {
  for (const auto member : {&Done::launches, &Done::seconds, &Done::counted_seconds, &Done::tensor_seconds,
                            &Done::memory_seconds, &Done::dram_read, &Done::dram_write}) {
    this->*member += factor * other.*member;
  }
  for (const Precision precision : all_of<Precision>)
    operations[precision] += factor * other.operations[precision];
  fp16_is_upper_bound |= other.fp16_is_upper_bound;
}

double Done::known_seconds(Precision precision) const {
  return group_of(precision) == Group::vector ? counted_seconds : tensor_seconds;
}

Done GpuStanding::total() const {
  Done all;
  for (const auto& [key, shape] : shapes) all.add(shape.done);
  return all;
}

std::vector<GpuStanding> standings_of(const Process& process, Symbols& symbols) {
  const Profile& profile = process.profile;
  const std::vector<double> busy = busy_seconds_by_device(profile);
  std::vector<GpuStanding> gpus;
  for (const DeviceRecord& device : profile.devices) {
    gpus.push_back({device, profile.process.seconds, profile.process.paused_seconds, busy[gpus.size()]});
    gpus.back().device.series = {};
  }
  std::map<std::uint64_t, std::uint64_t> samples_by_graph;
  for (const WorkRecord& replays : profile.graphs) samples_by_graph[replays.kind] += samples_in(replays);
  for (std::size_t index = 0; index < profile.work.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    const KernelRecord& kernel = profile.kernels[work.kernel];
    GpuStanding::Shape& shape =
        gpus[work.device].shapes[{*symbols.insert(kernel.symbol).first, work.geometry}];
    shape.done.add(done_in(figures_of(work, process.estimates[index], kernel, {}, std::nullopt)));
    shape.samples += samples_in(work) + (work.node ? samples_by_graph[work.node->graph] : 0);
  }
  return gpus;
}

void Progress::add(const Progress& other) {
  seconds += other.seconds;
  paused_seconds += other.paused_seconds;
  busy_seconds += other.busy_seconds;
  for (const auto& [symbol, done] : other.kernels) kernels[symbol].add(done);
  joules += other.joules;
  metered_seconds += other.metered_seconds;
  activity.add(other.activity);
}

Progress progress_between(const GpuStanding& before, const GpuStanding& after) {
  Progress progress{.paused_seconds = std::max(after.paused_seconds - before.paused_seconds, 0.0),
                    .busy_seconds = std::max(after.busy_seconds - before.busy_seconds, 0.0)};
  progress.seconds =
      std::max(after.horizon() - before.horizon() - progress.paused_seconds, progress.busy_seconds);
  for (const auto& [key, shape] : after.shapes) {
    const auto earlier = before.shapes.find(key);
    const Done done = earlier == before.shapes.end() ? shape.done : work_since(earlier->second, shape);
    if (done.launches > 0) progress.kernels[key.first].add(done);
  }
  const Vitals& first = before.device.vitals;
  const Vitals& last = after.device.vitals;
  if (first.energy && last.energy && last.energy->last_joules > first.energy->last_joules) {
    progress.joules = last.energy->last_joules - first.energy->last_joules;
    progress.metered_seconds = after.seconds - before.seconds;
  }
  if (first.activity.seconds > 0 && last.activity.seconds > first.activity.seconds) {
    progress.activity = last.activity;
    progress.activity.add(first.activity, -1);
  }
  return progress;
}

}  // namespace flopstat
