#include "reporters/text.hpp"

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <numeric>
#include <set>

#include "analysis/advice.hpp"
#include "analysis/kernel_names.hpp"
#include "reporters/text_kernels.hpp"
#include "reporters/text_ranks.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

std::string title(const Report& report, std::size_t width) {
  std::string facts;
  if (report.ending.exit_status) facts += fmt::format("   exit {}", *report.ending.exit_status);
  if (report.ending.signal)
    facts += fmt::format("   signal {} ({})", *report.ending.signal, strsignal(*report.ending.signal));
  std::map<std::string, int> models;
  for (const ReportedDevice& device : report.devices) {
    constexpr std::string_view maker = "NVIDIA ";
    const std::string& model = device.name;
    ++models[model.starts_with(maker) ? model.substr(maker.size()) : model];
  }
  for (const auto& [model, count] : models) facts += fmt::format("   {} x {}", count, printable(model));
  if (report.processes > 1) facts += fmt::format("   {} processes", report.processes);

  constexpr std::size_t least_room = 20;
  const std::size_t room = std::max(width - std::min(width, facts.size()), least_room);
  std::string command = shell_words(report.command);
  if (command.size() > room) command = fmt::format("{:.{}}..", command, room - 2);
  return command + facts + '\n';
}

// "At least 410 TFLOP/s BF16 tensor"
std::string total_rate(const Figures& totals, Precision precision, double seconds) {
  std::string_view bound = totals.known_seconds(precision) < 0.99 * totals.seconds ? "At least " : "";
  if (precision == Precision::fp16 && totals.fp16_is_upper_bound) bound = "Up to ";
  return fmt::format("{}{}{} {}", bound, totals.given[precision] > 0 ? "~" : "",
                     scaled(totals.done()[precision] / seconds, fmt::format("{}/s", unit(precision))),
                     label(precision));
}

std::string headline(const Report& report) {
  const Figures& totals = report.totals;
  if (report.rows.empty())
    return report.complete && report.notes.empty() ? "No kernels ran.\n" : "No kernels were recorded.\n";
  if (report.busy_seconds == 0) return "No kernel was timed.\n";

  const std::vector<Precision> used = totals.precisions();
  const std::string_view per_gpu = report.devices.size() > 1 ? " per GPU" : "";
  std::string text;
  for (const Precision precision : used) {
    const double at_peak = totals.seconds_at_peak[precision];
    if (at_peak < 0.01 * totals.seconds_at_peak[used.front()] && at_peak > 0) continue;
    text += fmt::format("{}{} while busy", total_rate(totals, precision, report.busy_seconds), per_gpu);
    if (at_peak > 0) {
      text += fmt::format(": {} of {}", percent(100 * at_peak / report.busy_seconds),
                          totals.against_ceiling[precision] ? "the hardware ceiling" : "measured peak");
    }
    text += '\n';
  }
  if (used.empty())
    text += totals.executed_no_flops() ? "No FLOPs were executed\n" : "FLOP/s n/a: no FLOPs were counted\n";

  const double device_seconds = report.run_seconds * static_cast<double>(report.devices.size());
  if (device_seconds <= 0) return text;
  const std::string run = fmt::format("the {} run (GPU busy {})\n", duration(report.run_seconds),
                                      percent(100 * std::min(report.busy_seconds / device_seconds, 1.0)));
  if (used.empty()) return text + fmt::format("{} in kernels over {}", duration(totals.seconds), run);
  return text + fmt::format("{} over {}", total_rate(totals, used.front(), report.run_seconds), run);
}

// "a, b and 7 more", of the kernels whose figures pass the test.
template <class Test>
std::string kernels_where(const Report& report, const Test& test) {
  std::set<std::string_view> seen;
  std::vector<std::string> names;
  for (const Row& row : report.kernels()) {
    if (test(row.figures) && seen.insert(row.name).second) names.push_back(row.name);
  }
  return name_list(names);
}

std::string coverage(const Report& report) {
  const Figures& totals = report.totals;
  std::string basis;
  if (const std::optional<double> error = totals.relative_error()) {
    const std::string margin = *error < 0.0005 ? "error under 0.1%" : "+-" + percent(100 * *error);
    basis = totals.sampled ? fmt::format(" (sampled, {})", margin) : " (exact)";
  }
  const std::vector<double>& runs = report.counting_runs;
  const std::string cost = runs.empty()
                               ? duration(report.paused_seconds)
                               : fmt::format("{}, in {}", duration(std::reduce(runs.begin(), runs.end())),
                                             counted(runs.size(), "more run", "more runs"));
  const double for_tensors = totals.seconds > 0 ? std::min(totals.tensor_seconds / totals.seconds, 1.0) : 0;
  const bool more_for_tensors =
      amount(totals.counts, Group::tensor) > 0 && for_tensors > totals.counted_fraction() + 0.01;
  return fmt::format(
      "Counted {} of GPU time{}{}. Counting took {}.", percent(100 * totals.counted_fraction()),
      more_for_tensors ? ", and the tensor FLOPs of " + percent(100 * for_tensors) : "", basis, cost);
}

std::vector<std::string> warnings(const Report& report) {
  std::vector<std::string> lines;
  if (!report.complete && !report.rows.empty()) {
    lines.emplace_back(
        "Incomplete: a process did not exit normally, or still runs. Its last seconds are missing.");
  }
  lines.insert(lines.end(), report.notes.begin(), report.notes.end());
  for (const Failure& failure : report.failures) {
    lines.push_back(fmt::format("Failed: {} of {}, with {}.", counted(failure.launches, "launch", "launches"),
                                failure.name.empty() ? "an unknown kernel" : failure.name, failure.error));
  }
  if (report.totals.lost > 0) {
    lines.push_back(
        fmt::format("No time was recorded for {} of {}. Where like launches were timed, their mean is used.",
                    counted(report.totals.lost, "launch", "launches"),
                    kernels_where(report, [](const Figures& figures) { return figures.lost > 0; })));
  }
  return lines;
}

std::vector<std::string> remarks(const Report& report, std::span<const Row> shown) {
  std::vector<std::string> lines;
  const auto starred = [](const Row& row) {
    const std::vector<Precision> used = row.figures.precisions();
    return !used.empty() && row.figures.against_ceiling[used.front()];
  };
  if (std::ranges::any_of(shown, starred)) {
    lines.emplace_back("* Of the hardware ceiling at the highest clock; that peak was not measured.");
  }
  const std::string given =
      kernels_where(report, [](const Figures& figures) { return figures.given_seconds > 0; });
  if (!given.empty()) lines.push_back(fmt::format("~ From your --flops, and not measured: {}.", given));
  lines.push_back(coverage(report));
  for (const auto& [obstacle, seconds] : report.totals.uncounted_seconds) {
    const Obstacle reason = obstacle;
    const std::string share =
        seconds > 0 ? fmt::format(" ({} of time)", percent(100 * seconds / report.totals.seconds)) : "";
    const auto affected = [&](const Figures& figures) { return figures.uncounted_seconds.contains(reason); };
    lines.push_back(
        fmt::format("Not counted{}: {}. {}", share, kernels_where(report, affected), explain(reason)));
  }
  const std::string shared = kernels_where(report, [](const Figures& figures) {
    return figures.sharing_error > 0.02 * amount(figures.counts, Group::tensor);
  });
  if (!shared.empty()) {
    lines.push_back(fmt::format(
        "Rough: the tensor FLOPs of {} are shares of their graph's measured total, not counts of their own.",
        shared));
  }
  const std::string slowed = kernels_where(report, [&](const Figures& figures) {
    return figures.overhead_possible > std::max(0.03 * figures.seconds, 0.001 * report.totals.seconds);
  });
  if (!slowed.empty()) {
    lines.push_back(
        fmt::format("Times may be up to a quarter too long for {}: tracing slows short blocks, and only "
                    "counting corrects that.",
                    slowed));
  }
  const std::string idle =
      kernels_where(report, [](const Figures& figures) { return figures.executed_no_flops(); });
  if (!idle.empty()) lines.push_back(fmt::format("No FLOPs in {}. {}", idle, no_flops_hint));
  return lines;
}

std::string next_command(const Report& report, const TextOptions& options, bool rows_hidden) {
  const std::string folder = report.folder.starts_with('-') ? "./" + report.folder : report.folder;
  std::vector<std::string> words = {"flopstat", "report", folder};
  for (const std::string& given : options.given_flops) words.push_back("--flops=" + given);
  const std::string command = shell_words(words);
  if (options.details) return fmt::format("For scripts: {} --format json\n", command);
  return fmt::format("Every count: {} --details{}\n", command, rows_hidden ? " --top 0" : "");
}

}  // namespace

std::string report_as_text(const Report& report, const TextOptions& options) {
  const std::span<const Row> all = report.rows;
  const std::span<const Row> shown = options.top == 0 ? all : all.first(std::min(all.size(), options.top));

  std::string text = title(report, options.width) + '\n' + headline(report);
  for (const std::string& line : rank_lines(report)) text += wrapped(line, options.width);
  for (const std::string& line : warnings(report)) text += wrapped(line, options.width);
  if (all.empty()) return text;

  text += '\n' + kernel_table(report, shown, options.width);
  if (shown.size() < all.size()) {
    double seconds = 0;
    for (const Row& row : all.subspan(shown.size())) seconds += row.figures.seconds;
    text += fmt::format("and {} more, with {} of the time\n", all.size() - shown.size(),
                        percent(seconds > 0 ? 100 * seconds / report.totals.seconds : 0));
  }
  if (options.details) text += kernel_details(report, shown, options.width);
  text += '\n';
  for (const std::string& line : remarks(report, shown)) text += wrapped(line, options.width);
  return text + next_command(report, options, shown.size() < all.size());
}

}  // namespace flopstat
