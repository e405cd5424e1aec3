#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <set>

#include "analysis/kernel_names.hpp"
#include "compare/doubts.hpp"
#include "reporters/text/diff_table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

using Lines = std::vector<std::string>;

constexpr EnumArray<Wait, std::string_view> wait_names{
    {"Elapsed time", "With start-up and exit", "Busiest GPU or rank", "Copies"}};
constexpr EnumArray<Wait, std::string_view> wait_subjects{
    {"the elapsed time", "the whole run", "the busiest GPU or rank", "the time in copies"}};

// "a, b and 7 more", of the rows whose index passes the test.
std::string rows_where(const Comparison& comparison, const std::function<bool(std::size_t)>& test) {
  std::set<std::string_view> seen;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < comparison.rows.size(); ++index) {
    const std::string& name = comparison.rows[index].name;
    if (test(index) && seen.insert(name).second) names.push_back(name);
  }
  return name_list(names);
}

std::string old_to_new(const Change& seconds) {
  return fmt::format("{} -> {}", duration(seconds.before.value_or(0)), duration(seconds.after.value_or(0)));
}

std::string outcome_line(const Comparison& comparison, const Gate& gate) {
  const std::string limit = fmt::format("the {:g}% gate", gate.limit);
  if (gate.outcome == Outcome::passed) return fmt::format("Passed {}.", limit);
  if (!comparison.doubts.empty()) return "Could not compare.";
  if (gate.outcome == Outcome::not_compared) {
    return fmt::format(
        "Could not compare: the noise is larger than {}. Profile more launches at a steady clock, or widen "
        "the gate.",
        limit);
  }
  if (gate.total_regressed) return fmt::format("Regressed: kernel time is over {}.", limit);
  for (const Wait wait : {Wait::busiest, Wait::copies, Wait::elapsed, Wait::run}) {
    if (gate.waits[wait] == Standing::regressed)
      return fmt::format("Regressed: {} is over {}.", wait_subjects[wait], limit);
  }
  const std::string slower =
      rows_where(comparison, [&](std::size_t index) { return gate.row_is(index, Standing::regressed); });
  if (!slower.empty()) return fmt::format("Regressed: over {} in {}.", limit, slower);
  return fmt::format("Regressed: the new kernels are over {}, against the missing ones.", limit);
}

std::string time_line(std::string_view what, const Change& seconds) {
  const std::optional<double> change = seconds.percent();
  if (!change) return fmt::format("{} {}", what, seconds.known() ? old_to_new(seconds) : "n/a");
  if (!seconds.beyond_noise()) {
    return fmt::format("{} {}: {}, within the noise of {}", what, old_to_new(seconds),
                       signed_percent(*change), noise_text(seconds));
  }
  return fmt::format("{} {}: {}, {} (noise {})", what, old_to_new(seconds), signed_percent(*change),
                     *change > 0 ? "slower" : "faster", noise_text(seconds));
}

// "FP32: 39.5 G -> 47.3 GFLOPs (+20.0%), FLOP/s +9.1%"
std::string operations_line(const WorkChange& totals, Precision precision) {
  const Change& done = totals.operations[precision];
  const std::string what = fmt::format("{} {}s", label(precision), unit(precision));
  if (!done.before || !done.after) return what + " n/a: not counted in both runs";
  std::string line = done.beyond_noise() ? fmt::format("{} {} -> {}: {}", what, scaled(*done.before),
                                                       scaled(*done.after), count_text(done))
                                         : fmt::format("{} {}: unchanged", what, scaled(*done.after));
  const std::optional<double> more_work = done.percent();
  const std::optional<double> more_time = totals.seconds.percent();
  if (!more_work || !more_time || *more_time <= -100) return line;
  const double faster = 100 * (((100 + *more_work) / (100 + *more_time)) - 1);
  return fmt::format("{}, and {}/s {}", line, unit(precision), signed_percent(faster));
}

bool is_worth_a_line(Wait wait, const Comparison& comparison, const Gate& gate) {
  const Change& seconds = comparison.waits[wait];
  if (!seconds.known()) return false;
  if (wait == Wait::elapsed) return true;
  if (wait != Wait::busiest) return seconds.beyond_noise() || gate.waits[wait] == Standing::unsure;
  // Most often it is the kernel time again.
  const double apart = seconds.percent().value_or(0) - comparison.totals.seconds.percent().value_or(0);
  return std::abs(apart) >= 1 || (gate.waits[wait] == Standing::regressed && !gate.total_regressed);
}

Lines headline(const Comparison& comparison, const std::optional<Gate>& gate) {
  Lines lines;
  if (gate) lines.push_back(outcome_line(comparison, *gate));
  lines.insert(lines.end(), comparison.doubts.begin(), comparison.doubts.end());
  const WorkChange& totals = comparison.totals;
  if (!totals.seconds.known()) return lines;
  if (const std::optional<StepChange>& step = comparison.step) {
    lines.push_back(time_line("A step", step->seconds));
    if (const Change& idle = step->idle_fraction; idle.beyond_noise()) {
      lines.push_back(fmt::format("Idle share of a step {} -> {}", percent(100 * idle.before.value_or(0)),
                                  percent(100 * idle.after.value_or(0))));
    }
  }
  for (const Wait wait : all_of<Wait>) {
    if (is_worth_a_line(wait, comparison, gate.value_or(Gate{})))
      lines.push_back(time_line(wait_names[wait], comparison.waits[wait]));
  }
  lines.push_back(time_line("Kernel time", totals.seconds));
  for (const Precision precision : totals.precisions) {
    if (precision == totals.precisions.front() || totals.operations[precision].beyond_noise())
      lines.push_back(operations_line(totals, precision));
  }
  if (totals.launches.beyond_noise()) {
    lines.push_back(fmt::format("Launches {} -> {}: {}", grouped(totals.launches.before.value_or(0)),
                                grouped(totals.launches.after.value_or(0)), count_text(totals.launches)));
  }
  if (std::ranges::count(comparison.rows, Presence::both, &RowChange::presence) == 0)
    lines.emplace_back("The runs have no row in common.");
  return lines;
}

Lines remarks_on_rows(const Comparison& comparison, const Gate& gate) {
  Lines lines;
  const auto list = [&](std::string_view heading, Presence presence,
                        const std::function<bool(std::size_t)>& test) {
    const std::string names = rows_where(comparison, [&](std::size_t index) {
      return comparison.rows[index].presence == presence && test(index);
    });
    if (!names.empty()) lines.push_back(fmt::format("{}: {}.", heading, names));
  };
  const auto work = [&](std::size_t index) -> const WorkChange& { return comparison.rows[index].work; };
  list("Missing", Presence::missing, [](std::size_t) { return true; });
  list("New", Presence::added, [](std::size_t) { return true; });
  if (const std::optional<Change>& seconds = comparison.replacement; seconds && seconds->percent()) {
    lines.push_back(fmt::format("Missing against new: {}, {} (noise {}).", old_to_new(*seconds),
                                signed_percent(seconds->percent().value_or(0)), noise_text(*seconds)));
  }
  list("Launches changed", Presence::both,
       [&](std::size_t index) { return work(index).launches.beyond_noise(); });
  list("FLOPs changed", Presence::both, [&](std::size_t index) { return work(index).operations_changed(); });
  list("Too noisy to judge alone", Presence::both,
       [&](std::size_t index) { return gate.row_is(index, Standing::unsure); });
  list("Slower, but made up for elsewhere", Presence::both,
       [&](std::size_t index) { return gate.row_is(index, Standing::outweighed); });
  if (gate.replacement == Standing::unsure)
    lines.emplace_back("The new kernels are too noisy to judge alone.");
  return lines;
}

Lines remarks_on_runs(const Comparison& comparison) {
  Lines lines;
  if (const double clock = clock_change(comparison.before, comparison.after).value_or(0);
      std::abs(clock) >= 0.01)
    lines.push_back(
        fmt::format("The GPU's clock changed by {}, which counts as noise.", signed_percent(100 * clock)));
  const Lines& old_notes = comparison.before.notes;
  const Lines& new_notes = comparison.after.notes;
  for (const std::string& note : old_notes)
    lines.push_back((std::ranges::count(new_notes, note) > 0 ? "Both runs: " : "Old run: ") + note);
  for (const std::string& note : new_notes) {
    if (std::ranges::count(old_notes, note) == 0) lines.push_back("New run: " + note);
  }
  return lines;
}

std::string paragraph(const Lines& lines, std::size_t width) {
  std::string text = lines.empty() ? "" : "\n";
  for (const std::string& line : lines) text += wrapped(line, width);
  return text;
}

}  // namespace

std::string diff_as_text(const Comparison& comparison, const std::optional<Gate>& gate,
                         const TextOptions& options) {
  const Report& before = comparison.before;
  const Report& after = comparison.after;
  const std::string gpus =
      gpus_of(before) == gpus_of(after) && !after.devices.empty() ? " on " + gpus_of(after) : "";
  std::string text = wrapped(fmt::format("{} -> {}{}", before.folder, after.folder, gpus), options.width) +
                     paragraph(headline(comparison, gate), options.width);
  Lines remarks = remarks_on_runs(comparison);
  if (!before.rows.empty() && !after.rows.empty()) {
    const Gate standings = gate.value_or(Gate{});
    text += '\n' + diff_table(comparison, standings, options);
    const Lines on_rows = remarks_on_rows(comparison, standings);
    remarks.insert(remarks.begin(), on_rows.begin(), on_rows.end());
  }
  return text + paragraph(remarks, options.width);
}

}  // namespace flopstat
