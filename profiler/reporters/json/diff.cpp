#include "reporters/diff.hpp"

#include <cmath>

#include "common/json.hpp"

namespace flopstat {
namespace {

enum class Figure : std::uint8_t { time, count };

Json describe(const Change& change, Figure figure = Figure::count) {
  const auto value = [&](std::optional<double> amount) {
    return amount ? number(figure == Figure::count ? std::round(*amount) : *amount) : Json();
  };
  return {{"old", value(change.before)},
          {"new", value(change.after)},
          {"percent", or_null(change.percent())},
          {"noise_percent", or_null(change.noise_percent())},
          {"changed", change.known() ? Json(change.beyond_noise()) : Json()}};
}

Json describe(const WorkChange& work) {
  Json object = {{"seconds", describe(work.seconds, Figure::time)}, {"launches", describe(work.launches)}};
  for (const Precision precision : all_of<Precision>)
    object[is_integer(precision) ? "op" : "flop"][name(precision)] = describe(work.operations[precision]);
  object["dram_bytes"] = describe(work.dram_bytes);
  return object;
}

Json describe(const RowChange& row, Grouping grouping) {
  constexpr std::array presences = {"both", "missing", "new"};
  Json object = {{"name", row.name}, {"presence", presences.at(static_cast<std::size_t>(row.presence))}};
  if (grouping == Grouping::range) object["range"] = row.range.empty() ? Json() : Json(row.range);
  if (grouping == Grouping::size) {
    const auto part = [&](auto member) { return row.geometry ? Json(*row.geometry.*member) : Json(); };
    object["grid"] = part(&Geometry::grid);
    object["block"] = part(&Geometry::block);
    object["shared_bytes"] = part(&Geometry::shared_bytes);
  }
  object.update(describe(row.work));
  return object;
}

Json describe(const Report& run) {
  return {{"folder", std::string(run.folder)},
          {"command", run.command},
          {"filters", run.coverage.filters_recorded ? Json(run.coverage.filters) : Json()},
          {"notes", run.notes}};
}

const char* name(Standing standing) {
  constexpr std::array names = {"passed", "regressed", "unsure", "minor", "outweighed"};
  return names.at(static_cast<std::size_t>(standing));
}

Json describe(const Gate& gate) {
  constexpr std::array outcomes = {"passed", "regressed", "not_compared"};
  return {{"percent", number(gate.limit)},
          {"outcome", outcomes.at(static_cast<std::size_t>(gate.outcome))},
          {"total_regressed", gate.total_regressed},
          {"too_noisy", gate.too_noisy}};
}

Json describe(const EnumArray<Wait, Change>& waits, const Gate& gate) {
  constexpr EnumArray<Wait, const char*> keys{{"elapsed", "run", "busiest_gpu", "copies"}};
  Json object;
  for (const Wait wait : all_of<Wait>) {
    const std::optional<Standing> standing = gate.waits[wait];
    object[keys[wait]] = {{"seconds", describe(waits[wait], Figure::time)},
                          {"standing", standing ? Json(name(*standing)) : Json()}};
  }
  return object;
}

}  // namespace

std::string diff_as_json(const Comparison& comparison, const std::optional<Gate>& gate) {
  const bool judged = gate && !gate->rows.empty();
  Json kernels = Json::array();
  for (std::size_t index = 0; index < comparison.rows.size(); ++index) {
    Json row = describe(comparison.rows[index], comparison.after.grouping);
    row["standing"] = judged ? Json(name(gate->rows[index])) : Json();
    kernels.push_back(std::move(row));
  }
  Json replacement;
  if (comparison.replacement) {
    replacement = {{"seconds", describe(*comparison.replacement, Figure::time)},
                   {"standing", judged ? Json(name(gate->replacement)) : Json()}};
  }
  Json steady;
  if (const std::optional<StepChange>& step = comparison.step) {
    steady = {{"steps", describe(step->steps)},
              {"step_seconds", describe(step->seconds, Figure::time)},
              {"idle_fraction", describe(step->idle_fraction, Figure::time)}};
  }
  return to_text({{"schema", 1},
                  {"gate", gate ? describe(*gate) : Json()},
                  {"doubts", comparison.doubts},
                  {"old", describe(comparison.before)},
                  {"new", describe(comparison.after)},
                  {"steady", steady},
                  {"waits", describe(comparison.waits, gate.value_or(Gate{}))},
                  {"totals", describe(comparison.totals)},
                  {"replacement", replacement},
                  {"kernels", kernels}},
                 2);
}

}  // namespace flopstat
