#include "analysis/run_figures.hpp"

#include "analysis/kernel_names.hpp"
#include "peaks/datasheets.hpp"

namespace flopstat {
namespace {

std::optional<double> datasheet_rate(const Report& report, Precision precision) {
  if (report.devices.empty()) return std::nullopt;
  const std::string& model = report.devices.front().name;
  const auto is_other = [&](const ReportedDevice& device) { return device.name != model; };
  return std::ranges::any_of(report.devices, is_other) ? std::nullopt : datasheet(model, name(precision));
}

double device_seconds(const Report& report) {
  return report.run_seconds * static_cast<double>(report.devices.size());
}

std::optional<ModelFlops> model_from_calls(const Report& report) {
  const Figures& totals = report.totals;
  const std::vector<Precision> used = totals.precisions();
  if (used.empty() || totals.useful[used.front()] == 0 || report.coverage.partial ||
      !has_possible_rate(report, used.front())) {
    return std::nullopt;
  }
  return ModelFlops{totals.model[used.front()], used.front()};
}

}  // namespace

bool lacks_busy_time(const Report& report) {
  const auto was_never_timed = [](const Row& row) {
    return row.figures.lost > 0 && row.figures.seconds == 0;
  };
  return report.coverage.partial || report.unrecorded_seconds ||
         std::ranges::any_of(report.kernels(), was_never_timed);
}

std::optional<double> idle_seconds(const Report& report) {
  if (report.devices.empty() || (report.busy_seconds == 0 && report.totals.launches > 0)) return std::nullopt;
  if (lacks_busy_time(report)) return std::nullopt;
  return std::max(device_seconds(report) - report.busy_seconds, 0.0);
}

Operations joint_limits(const Report& report) {
  Operations limits;
  for (const ReportedDevice& device : report.devices) {
    for (const Precision precision : all_of<Precision>) limits[precision] += device.limits[precision];
  }
  return limits;
}

bool has_possible_rate(const Report& report, Precision precision) {
  const double counted = operations(report.totals.counts)[precision];
  if (counted == 0) return true;
  double fastest = 0;
  for (const ReportedDevice& device : report.devices) fastest = std::max(fastest, device.limits[precision]);
  return counted / fastest <= report.busy_seconds &&
         counted / joint_limits(report)[precision] <= report.run_seconds;
}

std::optional<double> joules_of_the_work(const Report& report) {
  return report.coverage.windowed || report.coverage.partial ? std::nullopt : report.use.joules;
}

std::optional<double> percent_of_datasheet(const Report& report, Precision precision) {
  const std::optional<double> rate = datasheet_rate(report, precision);
  if (!rate || report.busy_seconds == 0) return std::nullopt;
  return 100 * report.totals.done()[precision] / report.busy_seconds / *rate;
}

std::optional<Utilisation> model_utilisation(const Report& report) {
  const Figures& totals = report.totals;
  const std::vector<Precision> used = totals.precisions();
  const std::optional<ModelFlops> model = report.model_flops ? report.model_flops : model_from_calls(report);
  if (!model || (!model->precision && used.empty()) || device_seconds(report) <= 0) return std::nullopt;
  if (report.coverage.lacks_its_window()) return std::nullopt;
  const Precision precision = model->precision ? *model->precision : used.front();
  Utilisation result{.precision = precision, .from_calls = !report.model_flops};
  result.is_lower_bound = result.from_calls && !totals.mostly_known(precision);
  double possible = 0;
  for (const ReportedDevice& device : report.devices) {
    const std::optional<Roof>& limit = device.roofs[precision];
    if (!limit) return std::nullopt;
    possible += limit->rate * report.run_seconds;
    result.against_ceiling |= !limit->measured;
  }
  result.percent = 100 * model->count / possible;
  if (const std::optional<double> rate = datasheet_rate(report, precision))
    result.percent_of_datasheet = 100 * model->count / (*rate * device_seconds(report));
  const bool executed = totals.seconds_from_calls <= 0.01 * totals.seconds;
  if (executed && totals.mostly_known(precision) && !report.coverage.partial &&
      has_possible_rate(report, precision))
    result.executed_percent = 100 * totals.done()[precision] / possible;
  return result;
}

std::optional<StepUtilisation> step_utilisation(const Report& report) {
  if (!report.steady || report.coverage.partial) return std::nullopt;
  const Steady& steady = *report.steady;
  const std::optional<Precision> main = steady.main_precision();
  if (!main || steady.a_second.useful[*main] == 0) return std::nullopt;
  const double rate = steady.a_second.model[*main];
  if (const std::optional<double> peak = datasheet_rate(report, *main))
    return StepUtilisation{rate / *peak / static_cast<double>(steady.gpus), "datasheet",
                           !steady.knows(*main)};
  const double of_peak = steady.a_second.seconds_at_peak[*main] / static_cast<double>(steady.gpus);
  if (of_peak == 0) return std::nullopt;
  return StepUtilisation{of_peak * rate / steady.a_second.done[*main],
                         report.totals.against_ceiling[*main] ? "ceiling" : "measured", !steady.knows(*main)};
}

std::optional<double> idle_fraction_of_a_step(const Report& report) {
  return report.steady && !lacks_busy_time(report) ? std::optional(report.steady->idle_fraction)
                                                   : std::nullopt;
}

std::string step_marker(const StepsRecord& steps) {
  return steps.sign == StepSign::range ? steps.marker : readable_names({&steps.marker, 1}).front();
}

std::optional<double> counted_flop_fraction(const Report& report) {
  const Figures& totals = report.totals;
  const std::vector<Precision> used = totals.precisions();
  if (used.empty() || totals.untimed || totals.seconds_at_peak[used.front()] == 0) return std::nullopt;
  const double at_peak = totals.seconds_at_peak[used.front()];
  const double unknown = totals.seconds - totals.known_seconds(used.front());
  return unknown < 1e-9 * totals.seconds ? 1 : at_peak / (at_peak + unknown);
}

std::optional<Verdict> memory_verdict(const Report& report) {
  const Figures& totals = report.totals;
  const std::optional<Verdict> verdict = totals.verdict();
  if (!verdict || verdict->bound != Bound::memory || totals.memory_seconds < 0.9 * totals.seconds)
    return std::nullopt;
  double at_peak = 0;
  for (const double seconds : totals.seconds_at_peak.values) at_peak += seconds;
  return verdict->percent_of_roof > 3 * 100 * at_peak / totals.seconds ? verdict : std::nullopt;
}

void sort_by_time_to_win(std::vector<Row>& rows) {
  std::ranges::stable_sort(rows, std::greater{}, [](const Row& row) {
    const std::optional<Verdict> verdict = row.figures.verdict();
    return verdict ? verdict->seconds_to_win : -1;
  });
}

}  // namespace flopstat
