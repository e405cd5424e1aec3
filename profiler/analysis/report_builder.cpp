#include "analysis/report_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/accumulators.hpp"
#include "analysis/judge.hpp"
#include "analysis/kernel_names.hpp"
#include "analysis/run_figures.hpp"
#include "common/symbols.hpp"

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

// For each work record.
std::vector<bool> selection_of(const Profile& profile, const Selected& selected) {
  std::vector<bool> kernels;
  kernels.reserve(profile.kernels.size());
  for (const KernelRecord& kernel : profile.kernels)
    kernels.push_back(!selected.kernel || matches_kernel(*selected.kernel, kernel.symbol));
  std::vector<bool> records;
  records.reserve(profile.work.size());
  for (const WorkRecord& work : profile.work) {
    records.push_back(kernels[work.kernel] &&
                      (!selected.range || (!work.range.empty() && selected.range->is_in(work.range))));
  }
  return records;
}

bool is_mostly_graphs(const Profile& profile) {
  double balance = 0;
  for (const WorkRecord& work : profile.work) {
    const bool is_node = work.node || work.skip_reason == SkipReason::graph;
    balance += (is_node ? 1 : -1) * static_cast<double>(work.launches);
  }
  return balance > 0;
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
      selected_(job.selected),
      sizes_(sizes) {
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
  if (report_.grouping == Grouping::range) ranges_.add(profile, selected_.range);
  const std::vector<Figures> by_device = add_work(process, devices);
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

std::vector<Figures> ReportBuilder::add_work(const Process& process,
                                             std::span<const ReportedDevice> devices) {
  const Profile& profile = process.profile;
  const auto figures_against = [&](std::size_t index, const Roofs& roofs) {
    const KernelRecord& kernel = profile.kernels[profile.work[index].kernel];
    return figures_of(profile.work[index], process.estimates[index], kernel, roofs,
                      given_.per_launch(kernel.symbol));
  };
  const auto with_its_sums = [&](std::size_t index) {
    const WorkRecord& work = profile.work[index];
    return with_fp16_sums(devices[work.device], profile.kernels[work.kernel], process.estimates[index]);
  };
  const std::vector<bool> is_selected = selection_of(profile, selected_);
  std::vector<Figures> all(profile.work.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    if (!is_selected[index]) continue;
    const std::optional<ReportedDevice> faster = with_its_sums(index);
    const ReportedDevice& whole = faster ? *faster : devices[work.device];
    const std::optional<ReportedDevice> partition = partition_of(whole, work);
    const ReportedDevice& device = partition ? *partition : whole;
    all[index] = figures_against(index, device.roofs);
    const std::optional<GridFill> fill = work.geometry ? GridFill::of(*work.geometry) : work.grid_fill;
    all[index].judgement = judge(all[index], fill, device, process.estimates[index].useful);
  }
  const std::vector<std::string> variants = sizes_ == Sizes::with_calls
                                                ? variant_labels(profile)
                                                : std::vector<std::string>(profile.kernels.size());
  std::vector<Sweep> sweeps = rank_variants(profile, variants, all);
  if (report_.sweeps.empty()) report_.sweeps = std::move(sweeps);

  attribution_.add(profile, share_among_stacks(process, all));
  const Whereabouts whereabouts(profile);
  if (report_.grouping == Grouping::source) source_.add(profile, variants, all);

  std::vector<Figures> by_device(devices.size());
  std::vector<StepWork> in_steps(devices.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const WorkRecord& work = profile.work[index];
    const KernelRecord& kernel = profile.kernels[work.kernel];
    Figures& figures = all[index];
    unselected_ += is_selected[index] ? 0 : work.launches;
    if (!is_selected[index]) continue;
    rows_[key_of(work, kernel, variants[work.kernel])].merge(figures);
    const std::optional<ReportedDevice> partition = partition_of(devices[work.device], work);
    findings_.add({work, kernel.symbol, process.estimates[index].useful, figures,
                   partition ? *partition : devices[work.device]},
                  profile.devices[work.device], whereabouts.of_record(index));
    // The totals say how much of the whole GPU was used.
    if (partition)
      figures.seconds_at_peak =
          figures_against(index, with_its_sums(index).value_or(devices[work.device]).roofs).seconds_at_peak;
    by_device[work.device].merge(figures);
    in_steps[work.device].add(work, process.estimates[index], figures);
  }
  const std::vector<double> busy = busy_seconds_by_device(profile);
  for (std::size_t index = 0; index < devices.size(); ++index) {
    steady_.add(profile.devices[index], in_steps[index], by_device[index].seconds);
    const std::optional<StepsRecord>& steps = profile.devices[index].steps;
    const double launches = steps ? in_steps[index].launches / steps->seconds.size()
                                  : static_cast<double>(by_device[index].launches);
    findings_.add_sequence(profile.devices[index], {busy[index], launches, is_mostly_graphs(profile)},
                           whereabouts);
  }
  return by_device;
}

ReportBuilder::RowKey ReportBuilder::key_of(const WorkRecord& work, const KernelRecord& kernel,
                                            const std::string& variant) const {
  const bool by_size = report_.grouping == Grouping::size;
  const bool by_call = by_size && sizes_ == Sizes::with_calls && work.geometry;
  return {kernel.symbol, by_size ? work.geometry : std::nullopt,
          report_.grouping == Grouping::range ? work.range : "",
          by_call && work.call ? std::optional(work.call->shape) : std::nullopt, variant};
}

void ReportBuilder::note_selection() {
  Coverage& coverage = report_.coverage;
  if (selected_.kernel) coverage.filters.insert("--kernel " + selected_.kernel->text());
  if (selected_.range) coverage.filters.insert("--range " + selected_.range->text());
  if (unselected_ == 0) return;
  coverage.partial = true;
  coverage.left_out += unselected_;
  report_.busy_seconds = std::min(report_.busy_seconds, report_.totals.seconds);
  report_.tracks.clear();  // a profile has them only for all its kernels together
  report_.notes.push_back(rows_.empty()
                              ? "No launch matches --kernel and --range."
                              : fmt::format("Launches that this report leaves out: {}.", unselected_));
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
    const auto& [symbol, geometry, range, call, variant] = key;
    report_.rows.push_back({names[report_.rows.size()] + (variant.empty() ? "" : " [" + variant + "]"),
                            symbol, geometry, figures, std::nullopt, range, call, variant});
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
  report_.range_rows = ranges_.rows(report_.rows, !lacks_busy_time(report_));
  if (!report_.rows.empty() && std::ranges::all_of(report_.rows, &std::string::empty, &Row::range))
    report_.notes.emplace_back("No kernel was launched in an NVTX range.");
}

void ReportBuilder::add_stack_rows() {
  const Grouping grouping = report_.grouping;
  report_.trees = attribution_.trees();
  report_.has_lines = attribution_.has_lines();
  if (attribution_.has_modules()) report_.module_rows = attribution_.rows(Grouping::module);
  if (!sums_kernels(grouping) || grouping == Grouping::rank || rows_.empty()) return;
  report_.kernel_rows = std::exchange(report_.rows, attribution_.rows(grouping));
  if (!attribution_.has_stacks()) {
    report_.notes.emplace_back(
        "The profile has no stacks: it was made with --stacks off, or by an earlier flopstat.");
  } else if (grouping == Grouping::module && !attribution_.has_modules()) {
    report_.notes.emplace_back("No kernel was launched in a PyTorch module. Try --by line.");
  }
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

  note_selection();
  add_kernel_rows();
  add_rank_rows();
  if (report_.grouping == Grouping::range) add_range_rows();
  add_stack_rows();
  if (report_.grouping == Grouping::source) report_.source = source_.view(report_.rows);
  add_history();
  report_.use = use_.total();
  if (!rows_.empty()) report_.steady = steady_.total();
  report_.findings = findings_.ranked(report_);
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
