#include "analysis/report_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/kernel_names.hpp"

namespace flopstat {
namespace {

// The clock moves by a percent or so, which takes no explaining.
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

}  // namespace

ReportBuilder::ReportBuilder(const Job& job, Grouping grouping)
    : report_{.folder = job.folder,
              .command = job.command,
              .ending = job.ending,
              .grouping = grouping,
              .counting_runs = job.counting_runs,
              .notes = job.notes},
      given_(job.given) {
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

  std::vector<Roofs> roofs;
  roofs.reserve(profile.devices.size());
  for (const DeviceRecord& record : profile.devices) roofs.push_back(add_device(record));
  Figures own;
  for (std::size_t index = 0; index < profile.work.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    const KernelRecord& kernel = profile.kernels[work.kernel];
    const Figures figures = figures_of(work, process.estimates[index], kernel, roofs[work.device],
                                       given_.per_launch(kernel.symbol));
    rows_[{kernel.symbol, report_.grouping == Grouping::size ? work.geometry : std::nullopt}].merge(figures);
    own.merge(figures);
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

Roofs ReportBuilder::add_device(const DeviceRecord& record) {
  const auto found = peaks_by_uuid_.find(record.uuid);
  const auto peaks =
      found == peaks_by_uuid_.end() ? std::span<const DevicePeaks>() : std::span(found->second, 1);
  Roofs roofs;
  for (const Precision precision : all_of<Precision>) roofs[precision] = roof(record, precision, peaks);
  if (uuids_.insert(record.uuid).second)
    report_.devices.push_back({record.name, record.uuid, roofs, dram_roof(record, peaks)});
  return roofs;
}

void ReportBuilder::add_kernel_rows() {
  std::vector<std::string> symbols;
  symbols.reserve(rows_.size());
  for (const auto& [key, figures] : rows_) symbols.push_back(key.first);
  const std::vector<std::string> names = readable_names(symbols);
  for (const auto& [key, figures] : rows_)
    report_.rows.push_back({names[report_.rows.size()], key.first, key.second, figures});
  sort_by_time(report_.rows);
}

void ReportBuilder::add_rank_rows() {
  for (const auto& [rank, figures] : by_rank_)
    report_.rows.push_back({.name = fmt::format("rank {}", rank), .figures = figures, .rank = rank});
  if (without_rank_) report_.rows.push_back({.name = "no rank", .figures = *without_rank_});
  sort_by_time(report_.rows);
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
  if (report_.grouping == Grouping::rank && !rows_.empty()) {
    report_.kernel_rows = std::exchange(report_.rows, {});
    add_rank_rows();
  }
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
