#include "analysis/report.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/kernel_names.hpp"

namespace flopstat {
namespace {

ReportedDevice with_roofs(const DeviceRecord& record, std::span<const DevicePeaks> peaks) {
  ReportedDevice device{record, {}, dram_roof(record, peaks)};
  for (const Precision precision : all_of<Precision>)
    device.roofs[precision] = roof(record, precision, peaks);
  return device;
}

void compare_with_peaks(Figures& figures, const ReportedDevice& device,
                        const EnumArray<Group, double>& shortest) {
  const Operations done = operations(figures.counts);
  for (const Precision precision : all_of<Precision>) {
    if (done[precision] == 0) continue;
    if (const double seconds = shortest[group_of(precision)]; seconds > 0) {
      figures.best_rate[precision] = done[precision] / static_cast<double>(figures.launches) / seconds;
    }
    if (const std::optional<Roof>& limit = device.roofs[precision]) {
      figures.seconds_at_peak[precision] = done[precision] / limit->rate;
      figures.against_ceiling[precision] = !limit->measured;
    } else {
      figures.peak_unknown = true;
    }
  }
}

Figures figures_of(const WorkRecord& work, const WorkEstimate& estimate, HalfCode half,
                   const ReportedDevice& device) {
  Figures figures;
  figures.launches = work.launches;
  figures.lost = work.lost;
  figures.time = work.time;
  figures.seconds = estimate.seconds.value_or(0);
  figures.overhead_possible = work.overhead_possible * static_cast<double>(work.launches);
  figures.untimed = !estimate.seconds;
  EnumArray<Group, double> shortest;
  for (const Group group : all_of<Group>) {
    const Estimate& part = estimate.groups[group];
    figures.counts += part.counts;
    figures.basis[group] = part.basis;
    figures.error[group] = part.error;
    if (group == Group::tensor) figures.sharing_error = part.sharing_error;
    // Where the work varies, the shortest launch may simply have done the least.
    shortest[group] = part.same_each_launch ? work.time.min : work.time.mean();
  }
  const auto counted = [&](Group group) {
    return figures.known(group) && !estimate.groups[group].extrapolated;
  };
  if (counted(Group::tensor)) figures.tensor_seconds = figures.seconds;
  if (counted(Group::vector) && counted(Group::tensor)) {
    figures.counted_seconds = figures.seconds;
  } else {
    figures.uncounted_seconds[estimate.obstacle] = figures.seconds;
  }
  figures.fp16_is_upper_bound = half == HalfCode::mixed && operations(figures.counts)[Precision::fp16] > 0;
  compare_with_peaks(figures, device, shortest);
  return figures;
}

// The series holds traced times, so it loses the share of them that was tracing's overhead.
double busy_seconds(const Profile& profile) {
  double busy = 0;
  for (const DeviceRecord& device : profile.devices) {
    busy = std::accumulate(device.series.busy.begin(), device.series.busy.end(), busy);
  }
  double kept = 0;
  double removed = 0;
  for (const WorkRecord& work : profile.work) {
    kept += work.time.sum;
    removed += work.overhead_removed * work.time.size();
  }
  return removed > 0 ? busy * kept / (kept + removed) : busy;
}

using RowKey = std::pair<std::string, std::optional<Geometry>>;

void add_process(const Profile& profile, const Job& job, Report& report, std::map<RowKey, Figures>& rows) {
  report.complete &= profile.process.complete;
  report.run_seconds = std::max(report.run_seconds, profile.process.seconds - profile.process.paused_seconds);
  report.paused_seconds = std::max(report.paused_seconds, profile.process.paused_seconds);
  for (const std::string& note : profile.notes) {
    if (std::ranges::count(report.notes, note) == 0) report.notes.push_back(note);
  }

  std::vector<ReportedDevice> devices;
  for (const DeviceRecord& record : profile.devices) {
    devices.push_back(with_roofs(record, job.peaks));
    const auto same = [&](const ReportedDevice& other) { return other.record.uuid == record.uuid; };
    if (std::ranges::none_of(report.devices, same)) report.devices.push_back(devices.back());
  }

  report.busy_seconds += busy_seconds(profile);
  const std::vector<WorkEstimate> estimates = estimate_work(profile);
  for (std::size_t index = 0; index < profile.work.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    const KernelRecord& kernel = profile.kernels[work.kernel];
    const Figures figures = figures_of(work, estimates[index], kernel.half, devices[work.device]);
    rows[{kernel.symbol, report.grouping == Grouping::size ? work.geometry : std::nullopt}].merge(figures);
    report.totals.merge(figures);
  }
}

std::vector<Failure> failures_of(const Job& job) {
  std::map<std::pair<std::string, std::string>, std::uint64_t> launches;
  for (const Profile& profile : job.processes) {
    for (const FailureRecord& failure : profile.failures)
      launches[{failure.symbol, failure.error}] += failure.launches;
  }
  std::vector<Failure> failures;
  failures.reserve(launches.size());
  for (const auto& [key, count] : launches)
    failures.push_back({readable_names({&key.first, 1}).front(), key.second, count});
  return failures;
}

// The clock moves by a percent or so, which takes no explaining.
bool far_above_measured_peak(const Row& row) {
  return !row.figures.uses_a_ceiling() && row.figures.percent_of_peak() > 105;
}

}  // namespace

Report make_report(const Job& job, Grouping grouping) {
  Report report;
  report.folder = job.folder;
  report.command = job.command;
  report.ending = job.ending;
  report.counting_runs = job.counting_runs;
  report.grouping = grouping;
  report.complete = !job.damaged;
  report.processes = job.processes.size();
  report.notes = job.notes;
  report.failures = failures_of(job);

  std::map<RowKey, Figures> rows;
  for (const Profile& profile : job.processes) add_process(profile, job, report, rows);
  report.totals.sharing_error = 0;
  // A process that stopped early may have launched anything.
  if (rows.empty() && !report.complete) report.totals.basis = {};

  std::vector<std::string> symbols;
  symbols.reserve(rows.size());
  for (const auto& [key, figures] : rows) symbols.push_back(key.first);
  const std::vector<std::string> names = readable_names(symbols);
  for (const auto& [key, figures] : rows) {
    report.rows.push_back({names[report.rows.size()], key.first, key.second, figures});
  }
  std::ranges::stable_sort(report.rows, std::greater{}, [](const Row& row) { return row.figures.seconds; });
  if (std::ranges::any_of(report.rows, far_above_measured_peak)) {
    report.notes.emplace_back(
        "A kernel ran faster than the measured peak. Sparse or mostly zero data can. If the GPU's clocks or "
        "power limit have changed, run flopstat peak and profile again.");
  }
  return report;
}

}  // namespace flopstat
