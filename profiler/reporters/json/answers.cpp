#include "reporters/json/answers.hpp"

#include <cmath>

#include "analysis/run_figures.hpp"
#include "reporters/finding_words.hpp"

namespace flopstat {
namespace {

// Like every total, of the work that is known.
template <class IsKnown>
Json flop_rates(const Operations& rates, const IsKnown& is_known) {
  Json object;
  for (const Precision precision : all_of<Precision>) {
    if (!is_integer(precision))
      object[name(precision)] =
          rates[precision] > 0 || is_known(precision) ? number(rates[precision]) : Json();
  }
  return object;
}

}  // namespace

Json steady_as_json(const Report& report) {
  if (!report.steady) return {};
  const Steady& steady = *report.steady;
  const StepsRecord& steps = steady.steps;
  const std::optional<StepUtilisation> model = step_utilisation(report);
  return {{"steps", steps.steps},
          {"step_seconds", steps.median_seconds},
          {"idle_fraction", or_null(idle_fraction_of_a_step(report))},
          {"flop_per_second",
           flop_rates(steady.a_second.done, [&](Precision each) { return steady.knows(each); })},
          {"useful_flop_per_second", flop_rates(steady.a_second.useful, [](Precision) { return false; })},
          {"dram_bytes_per_second", or_null(steady.dram_bytes_per_second())},
          {"mfu", model ? Json(model->fraction) : Json()},
          {"mfu_peak", model ? Json(model->peak) : Json()},
          {"mfu_is_lower_bound", model ? Json(model->is_lower_bound) : Json()},
          {"launches_per_step", steady.launches},
          {"measured_steps", steps.seconds.count},
          {"mean_step_seconds", steps.seconds.mean()},
          {"min_step_seconds", steps.seconds.min},
          {"max_step_seconds", steps.seconds.max},
          {"startup_seconds", steps.startup_seconds},
          {"slow_steps", steps.slow_steps},
          {"slow_seconds", steps.slow_seconds},
          {"found_by", name(steps.sign)},
          {"marker", step_marker(steps)}};
}

Json findings_as_json(const Report& report) {
  Json list = Json::array();
  for (const Bottleneck& finding : report.findings) {
    list.push_back({{"cause", name(finding.cause)},
                    {"seconds", finding.seconds},
                    {"step_seconds", or_null(finding.step_seconds)},
                    {"where", finding.where},
                    {"line", finding.line.empty() ? Json() : Json(finding.line)},
                    {"symbol", finding.symbol.empty() ? Json() : Json(finding.symbol)},
                    {"evidence", finding.evidence},
                    {"advice", advice_sentence(finding)}});
  }
  return list;
}

Json sweeps_as_json(const Report& report) {
  Json list = Json::array();
  for (const Sweep& sweep : report.sweeps) {
    Json ranking = Json::array();
    for (const Sweep::Entry& entry : sweep.ranking) {
      ranking.push_back(
          {{"variant", entry.variant},
           {"launches", entry.launches},
           {"launch_seconds", entry.seconds_each()},
           {"launch_flop", number(std::round(entry.flop / static_cast<double>(entry.launches)))}});
    }
    list.push_back({{"name", sweep.name}, {"precision", name(sweep.precision)}, {"ranking", ranking}});
  }
  return list;
}

}  // namespace flopstat
