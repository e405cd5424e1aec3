#include <fmt/format.h>

#include <numeric>
#include <set>

#include "analysis/advice.hpp"
#include "analysis/hints.hpp"
#include "analysis/kernel_names.hpp"
#include "analysis/run_figures.hpp"
#include "reporters/summary.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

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

// The same, or nothing in a brief report if they have little of the time.
template <class Test>
std::string notable_kernels(const Report& report, Length length, const Test& test) {
  constexpr double notable_share = 0.05;
  double seconds = 0;
  for (const Row& row : report.kernels()) seconds += test(row.figures) ? row.figures.seconds : 0;
  return length == Length::brief && seconds < notable_share * report.totals.seconds
             ? ""
             : kernels_where(report, test);
}

bool is_all_counted(const Report& report) {
  return counted_flop_fraction(report) == 1 && report.totals.counted_fraction() > 1 - 1e-9;
}

std::string flop_coverage(const Report& report) {
  const std::optional<double> known = counted_flop_fraction(report);
  if (!known || is_all_counted(report)) return "";
  const Precision main = report.totals.precisions().front();
  return fmt::format(" That is {} of the {} {}s.", *known == 1 ? "all" : "at least " + percent(100 * *known),
                     label(main), unit(main));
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
  const bool has_all_flops = is_all_counted(report) && !totals.is_lower_bound(Group::vector);
  return fmt::format("Counted {} of GPU time{}{}{}.{} Counting took {}.",
                     percent(100 * totals.counted_fraction()), has_all_flops ? " and FLOPs" : "",
                     more_for_tensors ? ", and the tensor FLOPs of " + percent(100 * for_tensors) : "", basis,
                     flop_coverage(report), cost);
}

}  // namespace

std::vector<std::string> warnings(const Report& report) {
  std::vector<std::string> lines;
  if (!report.complete && !report.rows.empty()) {
    lines.emplace_back(
        "Incomplete: a process did not exit normally, could not write, or still runs. Its last seconds are "
        "missing.");
  } else if (!report.complete && report.notes.empty()) {
    lines.emplace_back(
        "Incomplete: a process was killed, crashed or still runs, and had written no launch. The first are "
        "written within half a second.");
  }
  if (report.unrecorded_seconds) {
    lines.push_back(fmt::format(
        "No kernel was recorded in the last {}, though some were launched. One that still runs holds back "
        "the records of all that its thread launches later, on any stream.",
        duration(*report.unrecorded_seconds)));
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

std::vector<std::string> remarks(const Report& report, Length length) {
  std::vector<std::string> lines;
  const std::string given =
      kernels_where(report, [](const Figures& figures) { return figures.given_seconds > 0; });
  if (!given.empty()) lines.push_back(fmt::format("~ From your --flops, and not measured: {}.", given));
  const std::string asked =
      kernels_where(report, [](const Figures& figures) { return figures.launches_from_calls > 0; });
  if (!asked.empty())
    lines.push_back(fmt::format("^ Useful FLOPs, from the sizes of library calls, without padding{}{}.",
                                report.totals.is_lower_bound(Group::vector) ? " or vector work" : "",
                                length == Length::full ? ": " + asked : ""));
  lines.push_back(coverage(report));
  if (const Figures& totals = report.totals; totals.untraced > 0 && totals.seconds > 0) {
    lines.push_back(fmt::format(
        "To stay cheap, only {} of the launches were traced, so GPU time is +-{}. --trace all times each.",
        percent(100 * (1 - (static_cast<double>(totals.untraced) / static_cast<double>(totals.launches)))),
        percent(std::max(100 * totals.seconds_error() / totals.seconds, 0.1))));
  }
  for (const auto& [skip_reason, seconds] : report.totals.uncounted_seconds) {
    const SkipReason reason = skip_reason;
    const std::string share =
        seconds > 0 ? fmt::format(" ({} of time)", percent(100 * seconds / report.totals.seconds)) : "";
    const auto affected = [&](const Figures& figures) { return figures.uncounted_seconds.contains(reason); };
    lines.push_back(
        fmt::format("Not counted{}: {}. {}", share, kernels_where(report, affected), explain(reason)));
  }
  for (const std::string& reason : report.totals.not_probed) {
    const auto affected = [&](const Figures& figures) { return figures.not_probed.contains(reason); };
    lines.push_back(fmt::format("Not probed: {}. It {}.", kernels_where(report, affected), reason));
  }
  const std::string probed = notable_kernels(report, length, [&](const Figures& figures) {
    return figures.seconds_with_probes > std::max(0.2 * figures.seconds, 0.001 * report.totals.seconds);
  });
  if (!probed.empty()) {
    lines.push_back(
        fmt::format("Times are upper bounds for {}: they ran with probes, and seldom without. --probes off "
                    "gives exact times.",
                    probed));
  }
  const std::string shared = kernels_where(report, [](const Figures& figures) {
    const double tensor = amount(figures.counts, Group::tensor);
    return figures.sharing_error > 0.02 * (tensor > 0 ? tensor : amount(figures.counts, Group::vector));
  });
  if (!shared.empty()) {
    lines.push_back(
        fmt::format("Rough: the FLOPs of {} are shares of their graph's or library call's total, not counts "
                    "of their own.",
                    shared));
  }
  const std::string slowed = notable_kernels(report, length, [&](const Figures& figures) {
    return figures.overhead_possible > std::max(0.03 * figures.seconds, 0.001 * report.totals.seconds);
  });
  if (!slowed.empty()) {
    lines.push_back(
        fmt::format("Times may be up to a quarter too long for {}: tracing slows short blocks, and only "
                    "counting corrects that.",
                    slowed));
  }
  for (const Hint hint : all_of<Hint>) {
    const std::string names =
        notable_kernels(report, length, [&](const Figures& figures) { return applies(hint, figures); });
    if (!names.empty()) lines.push_back(fmt::format("{}: {}. {}", subject(hint), names, explain(hint)));
  }
  const std::string idle =
      kernels_where(report, [](const Figures& figures) { return figures.executed_no_flops(); });
  if (!idle.empty() && (length == Length::full || report.totals.executed_no_flops()))
    lines.push_back(fmt::format("No FLOPs in {}. {}", idle, no_flops_hint));
  return lines;
}

}  // namespace flopstat
