#include "reporters/json/report.hpp"

#include <cmath>

#include "analysis/advice.hpp"
#include "analysis/hints.hpp"
#include "common/json.hpp"
#include "reporters/json/answers.hpp"
#include "reporters/json/run.hpp"
#include "reporters/json/source.hpp"

namespace flopstat {
namespace {

// A row's figure is null unless all its work is known. A total is the sum of the work that is.
enum class Scope : std::uint8_t { row, total };

Json count(double value, bool known, Scope scope) {
  return known || (scope == Scope::total && value > 0) ? number(std::round(value)) : Json();
}

Json count(double value, const Figures& figures, Group group, Scope scope) {
  return count(value, figures.measured(group), scope);
}

Json operation_counts(const Figures& figures, Scope scope, bool integer) {
  const Operations done = figures.done();
  Json object;
  for (const Precision precision : all_of<Precision>) {
    if (is_integer(precision) != integer) continue;
    object[name(precision)] = count(done[precision], figures.known(group_of(precision)), scope);
  }
  return object;
}

Json useful_counts(const Figures& figures, Scope scope, bool integer) {
  const bool known = figures.useful_is_known();
  Json object;
  for (const Precision precision : all_of<Precision>) {
    if (is_integer(precision) == integer)
      object[name(precision)] = count(figures.useful[precision], known, scope);
  }
  return object;
}

Json describe(const std::optional<CallShape>& call) {
  if (!call) return {};
  return {{"routine", call->routine}, {"type", call->type}, {"sizes", call->sizes}};
}

Json rates(const Figures& figures, const Operations& per_second) {
  Json object;
  for (const Precision precision : all_of<Precision>) {
    if (is_integer(precision)) continue;
    const bool known = figures.known(group_of(precision)) && figures.timed();
    object[name(precision)] = known ? number(per_second[precision]) : Json();
  }
  return object;
}

Json work(const Figures& figures, Scope scope) {
  Json instructions;
  for (const Counter counter : all_of<Counter>) {
    if (is_vector_instruction(counter))
      instructions[name(counter)] = count(figures.counts[counter], figures.has_instructions(), scope);
  }
  instructions[name(Counter::special)] =
      count(figures.counts[Counter::special], figures.has_special(), scope);
  const auto bytes = [&](double value) { return count(value, figures, Group::memory, scope); };
  const double read = figures.counts[Counter::dram_read];
  const double written = figures.counts[Counter::dram_write];
  Json bases;
  for (const Group group : all_of<Group>) bases[name(group)] = name(figures.basis[group]);
  Json uncounted = Json::array();
  for (const auto& [skip_reason, seconds] : figures.uncounted_seconds) {
    uncounted.push_back(
        {{"reason", name(skip_reason)}, {"seconds", seconds}, {"advice", explain(skip_reason)}});
  }
  const bool error_known = scope == Scope::total || figures.flop_basis() != Basis::uncounted;
  return {{"counted_fraction", figures.counted_fraction()},
          {"flop", operation_counts(figures, scope, false)},
          {"op", operation_counts(figures, scope, true)},
          {"useful_flop", useful_counts(figures, scope, false)},
          {"useful_op", useful_counts(figures, scope, true)},
          {"source", or_null(figures.source())},
          {"instructions", instructions},
          {"fp16_is_upper_bound", figures.fp16_is_upper_bound},
          {"vector_is_lower_bound", figures.is_lower_bound(Group::vector)},
          {"untraced_launches", figures.untraced},
          {"seconds_error", figures.seconds_error()},
          {"seconds_with_probes", figures.seconds_with_probes},
          {"not_probed", figures.not_probed},
          {"dram_bytes", bytes(read + written)},
          {"dram_read_bytes", bytes(read)},
          {"dram_write_bytes", bytes(written)},
          {"l2_bytes", bytes(figures.counts[Counter::l2_bytes])},
          {"percent_of_peak", or_null(figures.percent_of_peak())},
          {"peak_is_ceiling", figures.uses_a_ceiling()},
          {"basis", name(figures.flop_basis())},
          {"bases", bases},
          {"relative_error", error_known ? or_null(figures.relative_error()) : Json()},
          {"uncounted", uncounted},
          {"untimed_launches", figures.lost}};
}

Json describe(const std::optional<Verdict>& verdict) {
  return {{"bound", verdict ? Json(name(verdict->bound)) : Json()},
          {"roof", verdict ? Json(name(verdict->roof)) : Json()},
          {"percent_of_roof", verdict ? Json(verdict->percent_of_roof) : Json()},
          {"seconds_to_win", verdict ? Json(verdict->seconds_to_win) : Json()}};
}

void add_group(Json& object, const Row& row, Grouping grouping) {
  if (grouping == Grouping::rank) object["rank"] = or_null(row.rank);
  if (grouping == Grouping::range) object["range"] = row.range.empty() ? Json() : Json(row.range);
  if (grouping == Grouping::line) {
    const bool has_line = row.frame && !row.frame->file.empty();
    object["file"] = has_line ? Json(row.frame->file) : Json();
    object["line"] = has_line ? Json(row.frame->line) : Json();
    object["function"] = row.frame ? Json(has_line ? row.frame->function : row.name) : Json();
  }
  if (grouping == Grouping::size) {
    object["grid"] = row.geometry ? Json(row.geometry->grid) : Json();
    object["block"] = row.geometry ? Json(row.geometry->block) : Json();
    object["shared_bytes"] = row.geometry ? Json(row.geometry->shared_bytes) : Json();
    object["call"] = describe(row.call);
  }
}

Json describe(const Row& row, Grouping grouping, Scope scope) {
  const Figures& figures = row.figures;
  const auto when_timed = [&](double seconds) { return figures.timed() ? Json(seconds) : Json(); };
  Json object = {{"name", row.name}, {"symbol", scope == Scope::row ? Json(row.symbol) : Json()}};
  add_group(object, row, grouping);
  if (scope == Scope::row) object["variant"] = row.variant.empty() ? Json() : Json(row.variant);
  object["launches"] = figures.launches;
  object["seconds"] = when_timed(figures.seconds);
  object["min_seconds"] = figures.time.count > 0 ? when_timed(figures.time.min) : Json();
  object["max_seconds"] = figures.time.count > 0 ? when_timed(figures.time.max) : Json();
  object["possible_overhead_seconds"] = when_timed(figures.overhead_possible);
  Operations mean_rates = figures.done();
  for (double& rate : mean_rates.values) rate /= figures.seconds;
  object["flop_per_second"] = rates(figures, mean_rates);
  object["best_flop_per_second"] = rates(figures, figures.best_rate);
  object.update(work(figures, scope));
  object.update(describe(figures.verdict()));
  object["hint"] =
      figures.executed_no_flops() ? Json("No FLOPs were executed. " + std::string(no_flops_hint)) : Json();
  Json remarks = Json::array();
  for (const Hint hint : all_of<Hint>) {
    if (scope == Scope::row && applies(hint, figures))
      remarks.push_back(std::string(subject(hint)) + ". " + std::string(explain(hint)));
  }
  object["remarks"] = remarks;
  return object;
}

Json describe(std::span<const Row> rows, Grouping grouping, Scope scope) {
  Json list = Json::array();
  for (const Row& row : rows) list.push_back(describe(row, grouping, scope));
  return list;
}

Json describe(std::span<const RangeRow> rows) {
  Json list = Json::array();
  for (const RangeRow& row : rows) {
    Json object = describe(row, Grouping::range, Scope::total);
    object["entries"] = or_null(row.entries);
    object["wall_seconds"] = or_null(row.wall_seconds);
    object["idle_seconds"] = or_null(row.idle_seconds);
    const Figures& all = row.inclusive;
    Json inclusive = {{"launches", all.launches}, {"seconds", all.untimed ? Json() : Json(all.seconds)}};
    inclusive.update(work(all, Scope::total));
    object["inclusive"] = inclusive;
    list.push_back(std::move(object));
  }
  return list;
}

Json describe(const std::optional<Roof>& roof) {
  if (!roof) return {};
  return {{"rate", roof->rate}, {"source", roof->measured ? "measured" : "ceiling"}};
}

Json describe(const ReportedDevice& device) {
  Json peaks;
  for (const Precision precision : all_of<Precision>)
    peaks[name(precision)] = describe(device.roofs[precision]);
  peaks[dram_read_peak] = describe(device.dram_roof);
  peaks[dram_write_peak] = describe(device.dram_write_roof);
  peaks[dram_copy_peak] = describe(device.dram_copy_roof);
  peaks[l2_read_peak] = describe(device.l2_roof);
  return {{"name", device.name}, {"uuid", device.uuid}, {"peaks", peaks}};
}

Json describe(const Stats& spread) {
  return {{"min", number(spread.min)}, {"mean", number(spread.mean())}, {"max", number(spread.max)}};
}

Json describe(const RankSummary& ranks) {
  Json missing = Json::array();
  for (const auto& [first, last] : ranks.missing) missing.push_back({{"first", first}, {"last", last}});
  Json object = {{"expected", or_null(ranks.expected)},
                 {"found", ranks.found},
                 {"missing", missing},
                 {"slowest", ranks.slowest},
                 {"work_seconds", describe(ranks.work_seconds)}};
  for (const Precision precision : all_of<Precision>) {
    const std::optional<Stats>& spread = ranks.operations[precision];
    object[is_integer(precision) ? "op" : "flop"][name(precision)] = spread ? describe(*spread) : Json();
  }
  return object;
}

}  // namespace

std::string report_as_json(const Report& report) {
  const bool no_time = report.totals.seconds == 0 && (report.totals.launches > 0 || !report.complete);
  Json totals = {{"launches", report.totals.launches},
                 {"gpu_seconds", no_time ? Json() : Json(report.totals.seconds)},
                 {"busy_seconds", no_time ? Json() : Json(report.busy_seconds)},
                 {"run_seconds", report.run_seconds},
                 {"counting_seconds", report.paused_seconds},
                 {"counting_run_seconds", report.counting_runs}};
  totals.update(work(report.totals, Scope::total));
  totals.update(run_as_json(report));

  Json devices = Json::array();
  for (const ReportedDevice& device : report.devices) devices.push_back(describe(device));
  const Scope of_a_row = sums_kernels(report.grouping) ? Scope::total : Scope::row;
  Json failures = Json::array();
  for (const Failure& failure : report.failures) {
    failures.push_back({{"name", failure.name.empty() ? Json() : Json(failure.name)},
                        {"error", failure.error},
                        {"launches", failure.launches}});
  }
  return to_text(
      {{"schema", 1},
       {"complete", report.complete},
       {"processes", report.processes},
       {"command", report.command},
       {"exit_status", or_null(report.ending.exit_status)},
       {"signal", or_null(report.ending.signal)},
       {"filters", report.coverage.filters_recorded ? Json(report.coverage.filters) : Json()},
       {"devices", devices},
       {"totals", totals},
       {"steady", steady_as_json(report)},
       {"findings", findings_as_json(report)},
       {"sweeps", sweeps_as_json(report)},
       {"ranks", report.ranks ? describe(*report.ranks) : Json()},
       {"ranges", report.grouping == Grouping::range ? describe(std::span(report.range_rows)) : Json()},
       {"kernels", report.grouping == Grouping::source ? source_as_json(report.source)
                                                       : describe(report.rows, report.grouping, of_a_row)},
       {"failed_launches", failures},
       {"notes", report.notes}},
      2);
}

}  // namespace flopstat
