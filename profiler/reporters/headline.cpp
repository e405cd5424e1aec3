#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <map>

#include "analysis/kernel_names.hpp"
#include "analysis/run_figures.hpp"
#include "reporters/estimate_words.hpp"
#include "reporters/summary.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

using Lines = std::vector<std::string>;

// A loss or a copy is worth a mention from this share of the run.
constexpr double notable_share = 0.01;

double gpus(const Report& report) { return static_cast<double>(report.devices.size()); }
std::string_view per_gpu(const Report& report) { return report.devices.size() > 1 ? " per GPU" : ""; }
std::string_view span_word(const Report& report) { return report.coverage.windowed ? "window" : "run"; }
std::string_view peak_words(bool ceiling) { return ceiling ? "the hardware ceiling" : "measured peak"; }

std::string_view bound_words(const Figures& totals, Precision precision, bool is_mostly_known) {
  const CountBound bound = bound_on(totals, precision);
  if (bound == CountBound::upper) return "Up to ";
  return is_mostly_known && bound == CountBound::none ? "" : "At least ";
}

// "At least 410 TFLOP/s BF16 tensor"
std::string total_rate(const Report& report, Precision precision, double divisor, char per = 's') {
  if (!has_possible_rate(report, precision))
    return fmt::format("{} {}/{} n/a", label(precision), unit(precision), per);
  const Figures& totals = report.totals;
  const std::string_view bound = bound_words(totals, precision, totals.mostly_known(precision));
  return fmt::format("{}{}{} {}", bound, totals.given[precision] > 0 ? "~" : "",
                     scaled(totals.done()[precision] / divisor, fmt::format("{}/{}", unit(precision), per)),
                     label(precision));
}

std::string_view memory_name(const Verdict& verdict) { return verdict.roof == Limit::l2 ? "L2" : "DRAM"; }

// A rate of FLOPs would be near 0% of its peak, however good the code.
void add_bandwidth(Lines& lines, const Report& report) {
  const std::optional<Verdict> verdict = memory_verdict(report);
  if (!verdict) return;
  const Figures& totals = report.totals;
  const double bytes = verdict->roof == Limit::l2
                           ? totals.counts[Counter::l2_bytes]
                           : totals.counts[Counter::dram_read] + totals.counts[Counter::dram_write];
  if (!(bytes > 0)) return;
  lines.push_back(fmt::format("Memory-bound: {} through {} in its kernels, {} of the memory roof",
                              scaled(bytes / totals.memory_seconds, "B/s"), memory_name(*verdict),
                              percent(verdict->percent_of_roof)));
}

std::string step_time(const StepsRecord& steps) {
  const std::string slow =
      steps.slow_steps == 0 ? ""
                            : fmt::format("; {} took {}", counted(steps.slow_steps, "slow one", "slow ones"),
                                          duration(steps.slow_seconds));
  return fmt::format("{} a step ({}, after {} of start-up{})", duration(steps.median_seconds),
                     counted(steps.steps, "step", "steps"), duration(steps.startup_seconds), slow);
}

// Only FP64 and FP16 also run outside the tensor cores.
std::string short_label(Precision precision) {
  const std::string whole = label(precision);
  const bool is_ambiguous = precision == Precision::tensor_fp64 || precision == Precision::tensor_fp16;
  return is_ambiguous ? whole : whole.substr(0, whole.find(' '));
}

// "140 TFLOP/s BF16: 15% of measured peak, MFU 14%"
std::string step_rate(const Report& report, const Steady& steady, Precision precision) {
  const Figures& totals = report.totals;
  const std::string_view bound = bound_words(totals, precision, steady.knows(precision));
  std::string line =
      fmt::format("{}{}{} {}{}", bound, totals.given[precision] > 0 ? "~" : "",
                  scaled(steady.a_second.done[precision], fmt::format("{}/s", unit(precision))),
                  short_label(precision), report.coverage.partial ? " in the selected launches" : "");
  if (const double at_peak = steady.a_second.seconds_at_peak[precision]; at_peak > 0) {
    line += fmt::format(": {} of {}", percent(100 * at_peak / static_cast<double>(steady.gpus)),
                        peak_words(totals.against_ceiling[precision]));
  }
  if (const std::optional<StepUtilisation> model = step_utilisation(report))
    line +=
        fmt::format(", MFU {}{}", model->is_lower_bound ? "at least " : "", percent(100 * model->fraction));
  return line;
}

Lines steady_state(const Report& report, const Steady& steady) {
  Lines lines = {step_time(steady.steps)};
  add_bandwidth(lines, report);
  const std::optional<Precision> main = steady.main_precision();
  Lines sentences;
  if (main && has_possible_rate(report, *main)) sentences.push_back(step_rate(report, steady, *main));
  if (const std::optional<double> idle = idle_fraction_of_a_step(report))
    sentences.push_back(
        fmt::format("{} GPU is idle {} of a step", steady.gpus > 1 ? "A" : "The", percent(100 * *idle)));
  constexpr std::size_t usual_width = 80;
  if (std::string joined = fmt::format("{}.", fmt::join(sentences, ". "));
      sentences.size() > 1 && joined.size() <= usual_width)
    sentences = {std::move(joined)};
  lines.insert(lines.end(), sentences.begin(), sentences.end());
  return lines;
}

void add_busy_rates(Lines& lines, const Report& report) {
  const Figures& totals = report.totals;
  const std::vector<Precision> used = totals.precisions();
  if (used.empty())
    lines.emplace_back(totals.executed_no_flops() ? "No FLOPs were executed"
                                                  : "FLOP/s n/a: no FLOPs were counted");
  for (const Precision precision : used) {
    const double at_peak = totals.seconds_at_peak[precision];
    if (at_peak < 0.01 * totals.seconds_at_peak[used.front()] && at_peak > 0) continue;
    std::string& line = lines.emplace_back(
        fmt::format("{}{} while busy", total_rate(report, precision, report.busy_seconds), per_gpu(report)));
    if (!has_possible_rate(report, precision)) {
      line +=
          ": the processes' counts add up to more than the GPU can do, so flopstat miscounted or mistimed "
          "some";
      continue;
    }
    if (at_peak == 0) continue;
    line += fmt::format(": {} of {}", percent(100 * at_peak / report.busy_seconds),
                        peak_words(totals.against_ceiling[precision]));
    const std::optional<double> of_datasheet = percent_of_datasheet(report, precision);
    if (of_datasheet && !totals.against_ceiling[precision])
      line += fmt::format(", {} of datasheet", percent(*of_datasheet));
  }
}

void add_run_rate(Lines& lines, const Report& report) {
  const Figures& totals = report.totals;
  const std::vector<Precision> used = totals.precisions();
  const double busy = std::min(report.busy_seconds / (report.run_seconds * gpus(report)), 1.0);
  lines.push_back(fmt::format("{}{} over the {} {} (GPU busy {}{})",
                              used.empty() ? duration(totals.seconds) + " in kernels"
                                           : total_rate(report, used.front(), report.run_seconds),
                              report.coverage.partial ? ", of the selected launches," : "",
                              duration(report.run_seconds), span_word(report),
                              lacks_busy_time(report) ? "at least " : "", percent(100 * busy)));
}

void add_estimate(Lines& lines, const Report& report) {
  const std::optional<PipeEstimate>& estimate = report.use.estimate;
  if (!estimate) return;
  Lines parts;
  for (const Activity pipe : estimate->active_pipes()) parts.push_back(estimated_rate(*estimate, pipe));
  parts.push_back(fmt::format("~{} DRAM", scaled(estimate->dram_bytes_per_second, "B/s")));
  lines.push_back(
      fmt::format("Estimated from pipe activity, for {} since the first kernel: {}",
                  estimate->gpus == 1 ? "the whole GPU" : fmt::format("{} whole GPUs", estimate->gpus),
                  fmt::join(parts, "; ")));
}

void add_model_flops(Lines& lines, const Report& report) {
  const std::optional<Utilisation> model = model_utilisation(report);
  if (!model && !report.model_flops) return;
  if (!model) {
    lines.emplace_back(
        report.coverage.lacks_its_window()
            ? "MFU n/a: this profile does not say for how long its filters let launches through"
            : "MFU n/a: it needs a precision with a known peak, as in --model-flops COUNT:tensor_bf16");
    return;
  }
  const std::optional<double> executed = model->executed_percent;
  lines.push_back(fmt::format(
      "MFU over the {}: {}{} of {}{}{}", span_word(report), model->is_lower_bound ? "at least " : "",
      percent(model->percent), peak_words(model->against_ceiling),
      executed || !model->from_calls ? fmt::format(" (executed {})", executed ? percent(*executed) : "n/a")
                                     : "",
      model->percent_of_datasheet ? ", " + percent(*model->percent_of_datasheet) + " of datasheet" : ""));
  if (model->percent > 100 && !model->from_calls)
    lines.back() += ". Over 100%: check the count and its precision";
}

// Time in which the GPU was kept from its arithmetic.
void add_losses(Lines& lines, const Report& report) {
  constexpr std::size_t most_named = 3;
  const Figures& totals = report.totals;
  // Kernels that overlap each have their own time.
  const double share_of_busy = std::min(report.busy_seconds / totals.seconds, 1.0);
  const auto bound_by = [&](Bound bound) { return share_of_busy * totals.judgement.seconds[bound]; };
  std::vector<std::pair<double, std::string_view>> losses = {
      {idle_seconds(report).value_or(0), "idle"},
      {share_of_busy * totals.communication_seconds, "communicating"},
      {bound_by(Bound::memory), "memory-bound"},
      {bound_by(Bound::latency), "latency-bound"},
      {bound_by(Bound::parallelism), "in too small grids"}};
  std::ranges::sort(losses, std::greater{});
  Lines parts;
  for (const auto& [seconds, what] : std::span(losses).first(most_named)) {
    if (seconds >= notable_share * report.run_seconds * gpus(report))
      parts.push_back(fmt::format("{} {}", duration(seconds / gpus(report)), what));
  }
  if (!parts.empty())
    lines.push_back(fmt::format("Largest losses{}: {}", per_gpu(report), fmt::join(parts, ", ")));
}

void add_copies(Lines& lines, const Report& report) {
  constexpr EnumArray<Route, std::string_view> ways{
      {"to the GPU", "to the host", "within the GPU", "between GPUs"}};
  if (!report.use.routes) return;
  for (const Route route : all_of<Route>) {
    const auto& [sum, of_bus, against_ceiling] = (*report.use.routes)[route];
    if (sum.seconds < notable_share * report.run_seconds * gpus(report)) continue;
    lines.push_back(fmt::format("Copied {} {} in {}: {}", scaled(sum.bytes, "B"), ways[route],
                                duration(sum.seconds), scaled(sum.bytes / sum.seconds, "B/s")));
    if (of_bus)
      lines.back() +=
          fmt::format(", {} of the bus's {}", percent(*of_bus), against_ceiling ? "ceiling" : "peak");
  }
}

void add_energy(Lines& lines, const Report& report) {
  const std::optional<double> joules = report.use.joules;
  if (!joules) return;
  if (!joules_of_the_work(report)) {
    lines.push_back(scaled(*joules, "J") + " of GPU energy, with all that the filters left out");
    return;
  }
  lines.push_back(scaled(*joules, "J") + " of GPU energy" +
                  (report.paused_seconds > 0.05 * report.run_seconds ? ", counting included" : ""));
  if (const std::vector<Precision> used = report.totals.precisions(); !used.empty())
    lines.back() = fmt::format("{}, from {}", total_rate(report, used.front(), *joules, 'J'), lines.back());
}

void add_run(Lines& lines, const Report& report, Length length) {
  add_busy_rates(lines, report);
  if (report.run_seconds <= 0) return;
  add_run_rate(lines, report);
  add_estimate(lines, report);
  if (length == Length::full || report.model_flops) add_model_flops(lines, report);
  if (length == Length::brief) return;
  for (const auto add : {add_losses, add_copies, add_energy}) add(lines, report);
}

std::string clock(const GpuUse& use) {
  constexpr EnumArray<Throttle, std::string_view> words{
      {"power-capped", "too hot", "hardware slowdown", "held by settings"}};
  const std::vector<Throttle> reasons = use.lasting_throttles();
  return fmt::format("{:.0f} MHz{}", use.clock_hz.mean() / 1e6,
                     reasons.empty() ? "" : fmt::format(" ({})", words[reasons.front()]));
}

}  // namespace

Lines run_facts(const Report& report) {
  Lines facts;
  if (report.ending.exit_status) facts.push_back(fmt::format("exit {}", *report.ending.exit_status));
  if (const std::optional<int> signal = report.ending.signal)
    facts.push_back(fmt::format("signal {} ({})", *signal, strsignal(*signal)));
  std::map<std::string_view, int> models;
  for (const ReportedDevice& device : report.devices) ++models[model_name(device.name)];
  for (const auto& [model, count] : models) facts.push_back(fmt::format("{} x {}", count, model));
  if (report.use.clock_hz.count > 0) facts.push_back(clock(report.use));
  if (report.processes > 1) facts.push_back(fmt::format("{} processes", report.processes));
  return facts;
}

Lines headline(const Report& report) {
  if (report.rows.empty())
    return {report.complete && report.notes.empty() ? "No kernels ran." : "No kernels were recorded."};
  if (report.busy_seconds == 0) return {"No kernel was timed."};
  if (report.steady) return steady_state(report, *report.steady);
  Lines lines;
  add_bandwidth(lines, report);
  add_run(lines, report, Length::full);
  return lines;
}

Lines whole_run(const Report& report, Length length) {
  Lines lines;
  if (!report.steady || report.rows.empty() || report.busy_seconds == 0) return lines;
  add_run(lines, report, length);
  if (length == Length::full) {
    const StepsRecord& steps = report.steady->steps;
    const std::string marker = step_marker(steps);
    lines.push_back(
        fmt::format("Steps are divided by the {} {}. The {} that were measured took {} to {}, mean {}",
                    steps.sign == StepSign::range ? "range" : "kernel", name_list({&marker, 1}),
                    grouped(steps.seconds.size()), duration(steps.seconds.min), duration(steps.seconds.max),
                    duration(steps.seconds.mean())));
  }
  return lines;
}

}  // namespace flopstat
