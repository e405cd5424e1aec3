#include "compare/comparison.hpp"

#include <cmath>
#include <numeric>
#include <span>
#include <tuple>

#include "analysis/run_figures.hpp"
#include "compare/amount.hpp"
#include "compare/doubts.hpp"

namespace flopstat {
namespace {

struct Pair {
  TimedWork before;
  TimedWork after;

  void merge(const Pair& other) {
    before.merge(other.before);
    after.merge(other.after);
  }
};

std::optional<double> if_known(double value, bool known) {
  return known && !std::isnan(value) ? std::optional(value) : std::nullopt;
}

// The error of a group's sum is shared out among its parts.
double error_of(double part, const Figures& figures, Group group) {
  const double whole = amount(figures.counts, group);
  const double error = figures.error[group] + (group == Group::tensor ? figures.sharing_error : 0);
  return whole > 0 ? part * error / whole : 0;
}

// `count` gives a side's figure, or nothing.
template <class Count>
Change count_change(const Pair& pair, Group group, const Count& count) {
  Change change{count(pair.before.figures), count(pair.after.figures)};
  change.noise = error_of(change.before.value_or(0), pair.before.figures, group) +
                 error_of(change.after.value_or(0), pair.after.figures, group);
  return change;
}

Change time_change(const Pair& pair, double drift) {
  const auto seconds = [](const Figures& figures) { return if_known(figures.seconds, !figures.untimed); };
  return {seconds(pair.before.figures), seconds(pair.after.figures),
          time_noise(pair.before, pair.after, drift)};
}

WorkChange work_change(const Pair& pair, double drift) {
  WorkChange work{.seconds = time_change(pair, drift),
                  .launches = {static_cast<double>(pair.before.figures.launches),
                               static_cast<double>(pair.after.figures.launches)}};
  for (const Precision precision : all_of<Precision>) {
    // Two lower bounds leave out the same.
    const bool bounds_differ = pair.before.figures.is_lower_bound(group_of(precision)) !=
                               pair.after.figures.is_lower_bound(group_of(precision));
    work.operations[precision] = count_change(pair, group_of(precision), [&](const Figures& figures) {
      const CountBound bound = bound_on(figures, precision);
      const bool only_a_bound = bound == CountBound::upper || (bound == CountBound::lower && bounds_differ);
      return if_known(figures.done()[precision], figures.known(group_of(precision)) && !only_a_bound);
    });
  }
  work.dram_bytes = count_change(pair, Group::memory, [](const Figures& figures) {
    return if_known(figures.counts[Counter::dram_read] + figures.counts[Counter::dram_write],
                    figures.known(Group::memory));
  });
  Figures both = pair.before.figures;
  both.merge(pair.after.figures);
  work.precisions = both.precisions();
  return work;
}

// Over the rows that are known in both runs, or a row that only one run counted would read as a change.
template <class Select>
Change sum_of_known(std::span<const RowChange> rows, const Select& select) {
  constexpr double most_left_out = 0.01;
  double before = 0;
  double after = 0;
  double noise = 0;
  double seconds = 0;
  double known_seconds = 0;
  for (const RowChange& row : rows) {
    const Change& part = select(row.work);
    const double own = row.work.seconds.before.value_or(0) + row.work.seconds.after.value_or(0);
    seconds += own;
    if (!part.before || !part.after) continue;
    before += *part.before;
    after += *part.after;
    noise += part.noise;
    known_seconds += own;
  }
  return known_seconds > (1 - most_left_out) * seconds ? Change{before, after, noise} : Change{};
}

WorkChange total_change(const Pair& all, std::span<const RowChange> rows, double drift) {
  WorkChange totals = work_change(all, drift);
  for (const Precision precision : all_of<Precision>) {
    totals.operations[precision] =
        sum_of_known(rows, [&](const WorkChange& work) { return work.operations[precision]; });
  }
  totals.dram_bytes = sum_of_known(rows, [](const WorkChange& work) { return work.dram_bytes; });
  return totals;
}

// By name, since a symbol changes with the parameters, and in an anonymous namespace with each build.
using RowKey = std::tuple<std::string, std::optional<Geometry>, std::string>;

void add_rows(const TimedRun& run, TimedWork Pair::* side, std::map<RowKey, Pair>& pairs) {
  for (std::size_t index = 0; index < run.rows.size(); ++index) {
    const Row& row = run.report.rows[index];
    (pairs[{row.name, row.geometry, row.range}].*side).merge(run.rows[index]);
  }
}

Presence presence_of(const Pair& pair) {
  if (pair.before.figures.launches == 0) return Presence::added;
  return pair.after.figures.launches == 0 ? Presence::missing : Presence::both;
}

void add_waits(Comparison& result, const TimedRun& before, const TimedRun& after, double drift) {
  if (before.rows.empty() || after.rows.empty()) return;
  const double kernel_noise = time_noise(before.busiest, after.busiest, drift);
  result.waits[Wait::busiest] = {before.busiest.figures.seconds, after.busiest.figures.seconds, kernel_noise};
  // The rest would have the time of kernels that the user chose to leave out.
  const Coverage& old_part = before.report.coverage;
  const Coverage& new_part = after.report.coverage;
  if (old_part.partial || new_part.partial || old_part.windowed != new_part.windowed) return;

  result.measuring_noise = measuring_noise(before.elapsed, after.elapsed, before.report.ranks.has_value());
  const double noise = std::hypot(kernel_noise, result.measuring_noise, host_noise(before.elapsed));
  result.waits[Wait::elapsed] = {before.elapsed.seconds, after.elapsed.seconds, noise};
  const auto whole = [](const TimedRun& run) {
    return std::max(run.report.run_seconds, run.elapsed.seconds);
  };
  result.waits[Wait::run] = {whole(before), whole(after),
                             std::hypot(noise, start_up_noise(whole(before) - before.elapsed.seconds))};
  const std::optional<Transfers> old_copies = copies_of(before.report);
  const std::optional<Transfers> new_copies = copies_of(after.report);
  if (old_copies && new_copies)
    result.waits[Wait::copies] = {old_copies->seconds, new_copies->seconds,
                                  copy_noise(*old_copies, *new_copies)};
}

// One run's step could be another's micro-batch.
bool are_alike(const Steady& before, const Steady& after) {
  const auto close = [](double one, double other) { return one > 0 && std::abs(other - one) <= 0.1 * one; };
  const auto work = [](const Steady& steady) {
    const Operations& model = steady.a_second.model;
    return std::reduce(model.values.begin(), model.values.end()) * steady.steps.seconds.mean();
  };
  return before.steps.steps == after.steps.steps || close(before.launches, after.launches) ||
         close(work(before), work(after));
}

std::optional<StepChange> step_change(const Report& before, const Report& after, double drift) {
  if (!before.steady || !after.steady || !are_alike(*before.steady, *after.steady)) return std::nullopt;
  const StepsRecord& old_steps = before.steady->steps;
  const StepsRecord& new_steps = after.steady->steps;
  const auto error = [](const Stats& seconds) { return seconds.deviation() / std::sqrt(seconds.size()); };
  const double idle = before.steady->idle_fraction;
  const double of_host = host_noise({.idle = idle * old_steps.median_seconds});
  const double noise = std::hypot(drift * (1 - idle) * old_steps.median_seconds, of_host,
                                  3 * std::hypot(error(old_steps.seconds), error(new_steps.seconds)));
  return StepChange{
      {static_cast<double>(old_steps.steps), static_cast<double>(new_steps.steps)},
      {old_steps.median_seconds, new_steps.median_seconds, noise},
      {idle_fraction_of_a_step(before), idle_fraction_of_a_step(after), noise / old_steps.seconds.mean()}};
}

}  // namespace

bool Change::beyond_noise() const {
  constexpr double rounding = 1e-9;
  return std::abs(difference()) > noise + (rounding * before.value_or(0));
}

std::optional<double> Change::percent() const {
  if (!before || !after || *before == 0) return std::nullopt;
  return 100 * difference() / *before;
}

std::optional<double> Change::noise_percent() const {
  if (!before || !after || *before == 0) return std::nullopt;
  return 100 * noise / *before;
}

bool WorkChange::operations_changed() const {
  return std::ranges::any_of(operations.values, &Change::beyond_noise);
}

Comparison compare(TimedRun before, TimedRun after) {
  std::map<RowKey, Pair> pairs;
  add_rows(before, &Pair::before, pairs);
  add_rows(after, &Pair::after, pairs);
  const double drift = drift_between(before.report, after.report);

  Comparison result{.doubts = doubts_about(before, after)};
  Pair all;
  Pair computing;
  Pair unmatched;
  for (const auto& [key, pair] : pairs) {
    const auto& [name, geometry, range] = key;
    result.rows.push_back({name, geometry, range, presence_of(pair), work_change(pair, drift)});
    all.merge(pair);
    if (pair.before.figures.communication_seconds + pair.after.figures.communication_seconds == 0)
      computing.merge(pair);
    if (presence_of(pair) != Presence::both) unmatched.merge(pair);
  }
  std::ranges::stable_sort(result.rows, std::greater{}, [](const RowChange& row) {
    return std::pair(std::abs(row.work.seconds.difference()), row.work.seconds.after.value_or(0));
  });
  result.totals = total_change(all, result.rows, drift);
  // What an empty profile lacks is unknown, not 0.
  if (before.rows.empty()) result.totals.seconds.before.reset();
  if (after.rows.empty()) result.totals.seconds.after.reset();
  if (presence_of(unmatched) == Presence::both) result.replacement = time_change(unmatched, drift);
  result.computing = time_change(computing, drift);
  result.threads = {all.before.threads, all.after.threads};
  add_waits(result, before, after, drift);
  result.step = step_change(before.report, after.report, drift);
  result.before = std::move(before.report);
  result.after = std::move(after.report);
  // The other doubts are causes of this one.
  if (result.doubts.empty()) {
    if (const std::optional<std::string> doubt = doubt_about_amount(result)) result.doubts.push_back(*doubt);
  }
  return result;
}

}  // namespace flopstat
