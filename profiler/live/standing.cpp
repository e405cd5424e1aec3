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
          .seconds_without_vector = figures.seconds_without_vector,
          .memory_seconds = figures.known(Group::memory) ? figures.seconds : 0,
          .operations = figures.done(),
          .dram_read = figures.counts[Counter::dram_read],
          .dram_write = figures.counts[Counter::dram_write],
          .fp16_is_upper_bound = figures.fp16_is_upper_bound};
}

// A bucket has no name that lasts, but it keeps its place in the order, and can only grow.
bool continues(const GpuStanding::DurationBucket& earlier, const GpuStanding::DurationBucket& later) {
  constexpr double rounding = 1e-9;
  return earlier.done.launches <= later.done.launches && earlier.time.count <= later.time.count &&
         (earlier.time.count == 0 ||
          (later.time.min <= earlier.time.min + rounding && earlier.time.max <= later.time.max + rounding));
}

Done sum_of(const GpuStanding::Buckets& buckets) {
  Done all;
  for (const GpuStanding::DurationBucket& bucket : buckets) all.add(bucket.done);
  return all;
}

// A new sample revises the counts of earlier launches too, which is no new work. So the new launches are
// taken at what a launch of their bucket is now known to do.
Done work_since(const GpuStanding::Buckets& before, const GpuStanding::Buckets& after) {
  Done change;
  auto earlier = before.begin();
  for (const GpuStanding::DurationBucket& bucket : after) {
    const double known =
        earlier != before.end() && continues(*earlier, bucket) ? earlier++->done.launches : 0;
    if (bucket.done.launches > known) change.add(bucket.done, 1 - (known / bucket.done.launches));
  }
  if (earlier == before.end()) return change;
  // Launch groups were merged, and only the mean of the whole shape is left.
  const Done all = sum_of(after);
  const double launches = all.launches - sum_of(before).launches;
  Done at_mean;
  if (launches > 0) at_mean.add(all, launches / all.launches);
  return at_mean;
}

}  // namespace

void Done::add(const Done& other, double factor) {
  for (const auto member :
       {&Done::launches, &Done::seconds, &Done::counted_seconds, &Done::tensor_seconds,
        &Done::seconds_without_vector, &Done::memory_seconds, &Done::dram_read, &Done::dram_write}) {
    this->*member += factor * other.*member;
  }
  for (const Precision precision : all_of<Precision>)
    operations[precision] += factor * other.operations[precision];
  fp16_is_upper_bound |= other.fp16_is_upper_bound;
}

bool Done::is_lower_bound(Group group) const {
  return leaves_out_vector_work(group, seconds_without_vector, seconds);
}

double Done::known_seconds(Precision precision) const {
  return group_of(precision) == Group::vector ? counted_seconds : tensor_seconds;
}

Done GpuStanding::total() const {
  Done all;
  for (const auto& [key, buckets] : shapes) all.add(sum_of(buckets));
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
  for (std::size_t index = 0; index < profile.work.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    const KernelRecord& kernel = profile.kernels[work.kernel];
    GpuStanding::DurationBucket bucket{
        done_in(figures_of(work, process.estimates[index], kernel, {}, std::nullopt)), work.time};
    bucket.time.min += work.overhead_removed;
    bucket.time.max += work.overhead_removed;
    gpus[work.device].shapes[{*symbols.insert(kernel.symbol).first, work.geometry}].push_back(bucket);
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
  for (const auto& [key, buckets] : after.shapes) {
    const auto earlier = before.shapes.find(key);
    const Done done = earlier == before.shapes.end() ? sum_of(buckets) : work_since(earlier->second, buckets);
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
