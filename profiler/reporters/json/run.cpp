#include "reporters/json/run.hpp"

#include "analysis/run_figures.hpp"
#include "reporters/estimate_words.hpp"

namespace flopstat {
namespace {

// Like every total, of the work that is known.
Json flops_over(const Report& report, double divisor) {
  const Figures& totals = report.totals;
  const Operations done = totals.done();
  Json object;
  for (const Precision precision : all_of<Precision>) {
    if (is_integer(precision)) continue;
    const bool known = divisor > 0 && (totals.known(group_of(precision)) || done[precision] > 0);
    object[name(precision)] =
        known && has_possible_rate(report, precision) ? number(done[precision] / divisor) : Json();
  }
  return object;
}

Json by_bound(const EnumArray<Bound, double>& seconds) {
  if (seconds == EnumArray<Bound, double>{}) return {};
  Json object;
  for (const Bound bound : all_of<Bound>) object[name(bound)] = seconds[bound];
  return object;
}

Json copies(const GpuUse& use) {
  Json object;
  if (!use.routes) return object;
  for (const Route route : all_of<Route>) {
    const auto& [sum, of_bus, against_ceiling] = (*use.routes)[route];
    object[name(route)] = {{"copies", sum.copies},
                           {"bytes", number(sum.bytes)},
                           {"seconds", sum.seconds},
                           {"bytes_per_second", sum.seconds > 0 ? Json(sum.bytes / sum.seconds) : Json()},
                           {"percent_of_bus", or_null(of_bus)},
                           {"peak_is_ceiling", against_ceiling}};
  }
  return object;
}

Json clock(const GpuUse& use) {
  const Stats& hz = use.clock_hz;
  if (hz.count == 0) return {};
  Json throttled;
  for (const Throttle reason : all_of<Throttle>)
    throttled[name(reason)] = static_cast<double>(use.throttled[reason]) / hz.size();
  return {{"min_hz", number(hz.min)},
          {"mean_hz", number(hz.mean())},
          {"max_hz", number(hz.max)},
          {"throttled_fraction", throttled}};
}

Json describe(const std::optional<Utilisation>& model) {
  if (!model) return {};
  return {{"precision", name(model->precision)},
          {"percent_of_peak", model->percent},
          {"percent_of_datasheet", or_null(model->percent_of_datasheet)},
          {"executed_percent_of_peak", or_null(model->executed_percent)},
          {"peak_is_ceiling", model->against_ceiling},
          {"source", model->from_calls ? "call" : "given"},
          {"is_lower_bound", model->is_lower_bound}};
}

}  // namespace

Json run_as_json(const Report& report) {
  const Figures& totals = report.totals;
  return {{"idle_seconds", or_null(idle_seconds(report))},
          {"counted_flop_fraction", or_null(counted_flop_fraction(report))},
          {"busy_flop_per_second", flops_over(report, report.busy_seconds)},
          {"run_flop_per_second", flops_over(report, report.run_seconds)},
          {"seconds_by_bound", by_bound(totals.judgement.seconds)},
          {"transfers", copies(report.use)},
          {"clock", clock(report.use)},
          {"joules", or_null(report.use.joules)},
          {"flop_per_joule", flops_over(report, joules_of_the_work(report).value_or(0))},
          {"estimate", estimate_as_json(report.use.estimate)},
          {"mfu", describe(model_utilisation(report))}};
}

}  // namespace flopstat
