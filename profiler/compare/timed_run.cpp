#include "compare/timed_run.hpp"

#include <cmath>
#include <tuple>

#include "analysis/report_builder.hpp"
#include "common/size_sample.hpp"

namespace flopstat {
namespace {

// docs/internals/diff.md explains these.
constexpr double least_drift = 0.02;
constexpr double shift_of_a_launch = 0.25e-6;
constexpr double assumed_scatter_share = 0.005;
constexpr double assumed_scatter_seconds = 2e-6;
constexpr double standard_errors = 3;

// A row mixes sizes, whose differences are no noise, and a record leaves out its launch group's outliers. So
// the scatter is taken over a launch group.
double variance_of_a_launch(const Stats& launch_group) {
  if (launch_group.count == 0) return 0;
  const double assumed = (assumed_scatter_share * launch_group.mean()) + assumed_scatter_seconds;
  return (launch_group.spread + (assumed * assumed)) / launch_group.size();
}

using RowKey = std::tuple<std::string, std::optional<Geometry>, std::string>;

using Lanes = std::map<std::pair<std::optional<std::int64_t>, std::string>, TimedWork>;  // by rank and GPU

void add_work(const Process& process, Grouping grouping, std::map<RowKey, TimedWork>& rows, Lanes& lanes) {
  const Profile& profile = process.profile;
  std::map<std::uint64_t, Stats> launch_groups;
  for (const WorkRecord& work : profile.work) launch_groups[work.launch_group].merge(work.time);
  std::vector<TimedWork> by_device(profile.devices.size());
  for (std::size_t index = 0; index < profile.work.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    const KernelRecord& kernel = profile.kernels[work.kernel];
    const auto launches = static_cast<double>(work.launches);
    const TimedWork own{figures_of(work, process.estimates[index], kernel, {}, std::nullopt),
                        variance_of_a_launch(launch_groups[work.launch_group]) * launches * launches /
                            std::max(work.time.size(), 1.0),
                        work.overhead_removed * launches,
                        work.geometry ? launches * threads_in(*work.geometry) : 0};
    rows[{kernel.symbol, grouping == Grouping::size ? work.geometry : std::nullopt,
          grouping == Grouping::range ? work.range : ""}]
        .merge(own);
    if (own.figures.communication_seconds == 0) by_device[work.device].merge(own);
  }
  const std::vector<double> busy = busy_seconds_by_device(profile);
  for (std::size_t device = 0; device < busy.size(); ++device) {
    double& seconds = by_device[device].figures.seconds;
    seconds = std::min(seconds, busy[device]);
    lanes[{profile.process.rank, profile.devices[device].uuid}].merge(by_device[device]);
  }
}

}  // namespace

void TimedWork::merge(const TimedWork& other) {
  figures.merge(other.figures);
  variance += other.variance;
  correction += other.correction;
  threads += other.threads;
}

TimedRun load_run(const std::filesystem::path& folder, Grouping grouping) {
  const Job job = load_job(folder);
  ReportBuilder builder(job, grouping, ReportBuilder::Sizes::geometry_only);  // older profiles have no calls
  std::map<RowKey, TimedWork> rows;
  Lanes lanes;
  ElapsedMeter elapsed;
  const std::vector<std::string> damage = for_each_process(job, [&](const Process& process) {
    builder.add(process);
    add_work(process, grouping, rows, lanes);
    elapsed.add(process.profile);
  });
  TimedRun run{.report = std::move(builder).finish(damage),
               .elapsed = elapsed.slowest(),
               .damaged = !damage.empty() || !job.notes.empty()};
  for (const Row& row : run.report.rows)
    run.rows.emplace_back(rows.at({row.symbol, row.geometry, row.range})).figures = row.figures;
  for (const auto& [place, lane] : lanes) {
    if (lane.figures.seconds > run.busiest.figures.seconds) run.busiest = lane;
  }
  return run;
}

double time_noise(const TimedWork& before, const TimedWork& after, double drift) {
  const auto launches = static_cast<double>(std::min(before.figures.launches, after.figures.launches));
  const double between_runs = std::hypot(drift * before.figures.seconds, shift_of_a_launch * launches,
                                         after.correction - before.correction);
  return std::hypot(between_runs, standard_errors * std::sqrt(before.variance + after.variance));
}

std::optional<double> clock_change(const Report& before, const Report& after) {
  constexpr std::uint64_t fewest_readings = 5;
  const Stats& old_clock = before.use.clock_hz;
  const Stats& new_clock = after.use.clock_hz;
  if (std::min(old_clock.count, new_clock.count) < fewest_readings || old_clock.mean() <= 0)
    return std::nullopt;
  return (new_clock.mean() / old_clock.mean()) - 1;
}

double drift_between(const Report& before, const Report& after) {
  // Time goes as the inverse of the clock, and the least drift comes on top of that.
  const double speed = 1 + clock_change(before, after).value_or(0);
  return least_drift + (speed > 0 ? std::abs((1 / speed) - 1) : 0);
}

}  // namespace flopstat
