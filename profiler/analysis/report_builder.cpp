#include "analysis/report_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/accumulators.hpp"
#include "analysis/judge.hpp"
#include "analysis/kernel_names.hpp"
#include "analysis/run_figures.hpp"

namespace flopstat {
namespace {

// A percent or so above is no cause for alarm, and has a hint of its own.
bool far_above_measured_peak(const Row& row) {
  return !row.figures.uses_a_ceiling() && row.figures.given_seconds == 0 &&
         row.figures.percent_of_peak() > 105;
}

void sort_by_time(std::vector<Row>& rows) {
  std::ranges::stable_sort(rows, std::greater{}, [](const Row& row) { return row.figures.seconds; });
}

std::vector<std::string> notes_on_damage(std::span<const std::string> damage) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> notes;
  for (const std::string& cause : damage.first(std::min(damage.size(), most_named)))
    notes.push_back(fmt::format("Left out: {}.", cause));
  if (damage.size() > most_named)
    notes.push_back(fmt::format("Left out: {} more files that cannot be read.", damage.size() - most_named));
  return notes;
}

// It starts at a Unix time, until the job's start is known.
Track track_of(const ProcessRecord& process, const DeviceRecord& device, const Figures& work) {
  const double bytes = work.counts[Counter::dram_read] + work.counts[Counter::dram_write];
  Series series = fitted(device.series, work.done(), bytes);
  hold_under(series, hardware_limits(device));
  return {process.host, process.pid, process.rank, device.uuid, process.started, std::move(series)};
}

// A profile is written every 2 s, so with more than this it can lack more than its last 5 s.
std::optional<double> unrecorded_seconds(const ProcessRecord& process, const DeviceRecord& device) {
  constexpr double usual_lag = 3;
  const double lag = process.seconds - device.traced_until.value_or(process.seconds);
  return lag > usual_lag ? std::optional(lag) : std::nullopt;
}

// The part of the GPU that a green context gives its kernels. It shares all of DRAM.
std::optional<ReportedDevice> partition_of(const ReportedDevice& whole, const WorkRecord& work) {
  const double multiprocessors = work.geometry ? work.geometry->multiprocessors : 0;
  if (multiprocessors == 0 || multiprocessors >= whole.multiprocessors) return std::nullopt;
  ReportedDevice part = whole;
  part.multiprocessors = static_cast<int>(multiprocessors);
  const auto scale = [&](std::optional<Roof>& roof) {
    if (roof) roof->rate *= multiprocessors / whole.multiprocessors;
  };
  std::ranges::for_each(part.roofs.values, scale);
  scale(part.l2_roof);
  return part;
}

}  // namespace

ReportBuilder::ReportBuilder(const Job& job, Grouping grouping, Sizes sizes)
    : report_{.folder = job.folder,
              .command = job.command,
              .ending = job.ending,
              .grouping = grouping,
              .counting_runs = job.counting_runs,
              .notes = job.notes},
      given_(job.given),
      by_call_(grouping == Grouping::size && sizes == Sizes::with_calls) {
  for (const DevicePeaks& peaks : job.peaks) peaks_by_uuid_.emplace(peaks.uuid, &peaks);
}

void ReportBuilder::add(const Process& process) {
  const Profile& profile = process.profile;
  if (report_.command.empty()) report_.command = profile.process.command;
  if (report_.cupti.empty()) report_.cupti = profile.process.cupti;
  ++report_.processes;
  jobs_.insert(profile.process.job);
  report_.complete &= profile.process.complete;
  for (const std::string& note : profile.notes) {
    if (notes_.insert(note).second) report_.notes.push_back(note);
  }
  for (const FailureRecord& failure : profile.failures)
    failures_[{failure.symbol, failure.error}] += failure.launches;
  clock_.add(profile);
  report_.coverage.add(profile);

  std::vector<ReportedDevice> devices;
  devices.reserve(profile.devices.size());
  for (const DeviceRecord& record : profile.devices) {
    devices.push_back(add_device(record));
    report_.unrecorded_seconds =
        std::max(report_.unrecorded_seconds, unrecorded_seconds(profile.process, record));
  }
  std::vector<Figures> by_device(devices.size());
  for (std::size_t index = 0; index < profile.work.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    const KernelRecord& kernel = profile.kernels[work.kernel];
    const auto faster = with_fp16_sums(devices[work.device], kernel, process.estimates[index]);
    const ReportedDevice& device = faster ? *faster : devices[work.device];
    const auto against = [&](const Roofs& roofs) {
      return figures_of(work, process.estimates[index], kernel, roofs, given_.per_launch(kernel.symbol));
    };
    const std::optional<ReportedDevice> partition = partition_of(device, work);
    Figures figures = against(partition ? partition->roofs : device.roofs);
    figures.judgement =
        judge(figures, work.geometry, partition ? *partition : device, process.estimates[index].useful);
    rows_[key_of(work, kernel)].merge(figures);
    // The totals say how much of the whole GPU was used.
    if (partition) figures.seconds_at_peak = against(device.roofs).seconds_at_peak;
    by_device[work.device].merge(figures);
  }
  Figures own;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    own.merge(by_device[index]);
    report_.tracks.push_back(track_of(profile.process, profile.devices[index], by_device[index]));
  }
  own.sharing_error = 0;
  report_.totals.merge(own);
  if (const std::optional<std::int64_t> rank = profile.process.rank) {
    by_rank_[*rank].merge(own);
    expected_ranks_ = std::max(expected_ranks_, profile.process.ranks);
  } else if (!profile.work.empty()) {  // mpirun and torchrun start CUDA too
    (without_rank_ ? *without_rank_ : without_rank_.emplace()).merge(own);
  }
}

ReportBuilder::RowKey ReportBuilder::key_of(const WorkRecord& work, const KernelRecord& kernel) const {
  return {kernel.symbol, report_.grouping == Grouping::size ? work.geometry : std::nullopt,
          report_.grouping == Grouping::range ? work.range : "",
          by_call_ && work.call && work.geometry ? std::optional(work.call->shape) : std::nullopt};
}

ReportedDevice ReportBuilder::add_device(const DeviceRecord& record) {
  const auto found = peaks_by_uuid_.find(record.uuid);
  const auto peaks =
      found == peaks_by_uuid_.end() ? std::span<const DevicePeaks>() : std::span(found->second, 1);
  ReportedDevice device{.name = record.name,
                        .uuid = record.uuid,
                        .dram_roof = dram_roof(record, peaks),
                        .l2_roof = l2_roof(record, peaks),
                        .multiprocessors = record.multiprocessors,
                        .dram_write_roof = dram_roof(record, peaks, dram_write_peak),
                        .dram_copy_roof = dram_roof(record, peaks, dram_copy_peak),
                        .dram_ceiling = record.dram_ceiling,
                        .limits = hardware_limits(record),
                        .fp16_sum_roofs = fp16_sum_roofs(record, peaks)};
  for (const Precision precision : all_of<Precision>)
    device.roofs[precision] = roof(record, precision, peaks);
  if (uuids_.insert(record.uuid).second) report_.devices.push_back(device);
  use_.add(record, peaks);
  return device;
}

void ReportBuilder::add_kernel_rows() {
  std::vector<std::string> symbols;
  symbols.reserve(rows_.size());
  for (const auto& [key, figures] : rows_) symbols.push_back(std::get<0>(key));
  const std::vector<std::string> names = readable_names(symbols);
  for (const auto& [key, figures] : rows_) {
    const auto& [symbol, geometry, range, call] = key;
    report_.rows.push_back(
        {names[report_.rows.size()], symbol, geometry, figures, std::nullopt, range, call});
  }
  sort_by_time(report_.rows);
}

void ReportBuilder::add_rank_rows() {
  std::vector<Row> rows;
  rows.reserve(by_rank_.size() + 1);
  for (const auto& [rank, figures] : by_rank_)
    rows.push_back({.name = fmt::format("rank {}", rank), .figures = figures, .rank = rank});
  if (without_rank_) rows.push_back({.name = "no rank", .figures = *without_rank_});
  if (!by_rank_.empty()) report_.rank_rows = rows;
  if (report_.grouping != Grouping::rank || rows_.empty()) return;
  report_.kernel_rows = std::exchange(report_.rows, std::move(rows));
  sort_by_time(report_.rows);
}

void ReportBuilder::add_range_rows() {
  std::map<std::string, Figures> by_range;
  for (const Row& row : report_.rows) by_range[row.range].merge(row.figures);
  for (const auto& [range, figures] : by_range)
    report_.range_rows.push_back(
        {.name = range.empty() ? "no range" : range, .figures = figures, .range = range});
  sort_by_time(report_.range_rows);
  if (by_range.size() == 1 && by_range.contains(""))
    report_.notes.emplace_back("No kernel was launched in an NVTX range.");
}

void ReportBuilder::add_history() {
  if (report_.tracks.empty()) return;
  const double first = std::ranges::min_element(report_.tracks, {}, &Track::start)->start;
  for (Track& track : report_.tracks) track.start -= first;
  report_.history = merged(report_.tracks);
  if (!report_.devices.empty()) hold_under(report_.history, joint_limits(report_));
}

Report ReportBuilder::finish(std::span<const std::string> damage) && {
  report_.complete &= damage.empty();
  const std::vector<std::string> left_out = notes_on_damage(damage);
  report_.notes.insert(report_.notes.begin(), left_out.begin(), left_out.end());
  std::ranges::move(given_.notes(), std::back_inserter(report_.notes));
  if (jobs_.size() > 1) {
    report_.notes.push_back(
        fmt::format("The folder holds processes of {} jobs, and all are summed.", jobs_.size()));
  }
  // A process that stopped early may have launched anything.
  if (rows_.empty() && !report_.complete) report_.totals.basis = {};
  for (const auto& [key, count] : failures_)
    report_.failures.push_back({readable_names({&key.first, 1}).front(), key.second, count});
  report_.ranks = summarize_ranks(by_rank_, expected_ranks_);

  const JobTime time = clock_.total();
  report_.run_seconds = time.run_seconds;
  report_.paused_seconds = time.paused_seconds;
  report_.busy_seconds = time.busy_seconds;
  if (time.gpu_was_shared) {
    report_.notes.emplace_back(
        "Processes used one GPU at the same time, so a kernel's time can include the others' turns.");
  }

  add_kernel_rows();
  add_rank_rows();
  if (report_.grouping == Grouping::range) add_range_rows();
  add_history();
  report_.use = use_.total();
  if (std::ranges::any_of(report_.kernels(), far_above_measured_peak)) {
    report_.notes.emplace_back(
        "A kernel ran faster than the measured peak. Sparse or mostly zero data can. If the GPU's clocks or "
        "power limit have changed, run flopstat peak and profile again.");
  }
  return std::move(report_);
}

Report make_report(const Job& job, Grouping grouping) {
  ReportBuilder builder(job, grouping);
  const std::vector<std::string> damage =
      for_each_process(job, [&](const Process& each) { builder.add(each); });
  return std::move(builder).finish(damage);
}

}  // namespace flopstat
