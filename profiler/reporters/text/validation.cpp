#include "reporters/text/validation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/json.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

constexpr std::size_t width = 80;

bool counts_each(const Check& check) {
  return check.of->counting == Counting::multiple || check.of->counting == Counting::instructions;
}

std::string agreement(const Check& check) {
  if (!check.counted || !check.analytic) return "";
  if (check.counted == check.analytic && check.of->counting != Counting::multiple) return "exact";
  if (check.analytic == 0) return "";
  const double ratio = *check.counted / *check.analytic;
  return counts_each(check) ? fmt::format("{:.3g} each", ratio) : fmt::format("{:+.2f}%", 100 * (ratio - 1));
}

std::vector<std::string> cells(const Check& check) {
  const auto shown = [](std::optional<double> value, const auto& format) {
    return value ? format(*value) : "n/a";
  };
  const auto count = [](double value) { return scaled(value); };
  return {check.of->name,
          shown(check.analytic, count),
          shown(check.counted, count),
          agreement(check),
          shown(check.event_seconds, duration),
          shown(check.reported_seconds, duration),
          shown(check.percent_of_peak, percent),
          check.verdict == Grade::passed ? "ok" : "FAIL"};
}

std::string summary(const Validation& validation) {
  const std::size_t failed = validation.count(Grade::failed);
  const std::size_t passed = validation.count(Grade::passed);
  if (failed > 0)
    return fmt::format("FAILED: {} of {}.\n", failed, counted(failed + passed, "case", "cases"));
  return passed > 0 ? fmt::format("Passed: {}.\n", counted(passed, "case", "cases"))
                    : "FAILED: no case could run.\n";
}

}  // namespace

std::string validation_as_text(const Validation& validation) {
  using enum Table::Align;
  Table table({{"case", left},
               {"analytic"},
               {"counted"},
               {"", left},
               {"events"},
               {"reported"},
               {"peak"},
               {"", left}});
  std::map<std::pair<Grade, std::string>, std::vector<std::string>> others;
  for (const Check& check : validation.checks) {
    if (check.verdict != Grade::skipped) table.add_row(cells(check));
    if (check.verdict != Grade::passed) others[{check.verdict, check.reason}].push_back(check.of->name);
  }
  std::string text = printable(validation.device) + "\n\n" + table.text() + '\n';
  if (std::ranges::any_of(validation.checks, counts_each)) {
    text += wrapped(
        "\"each\" is the FLOPs executed for one result. A division takes several FMAs, and the compiler "
        "may turn a half-precision addition or product into one.",
        width);
  }
  for (const auto& [why, names] : others) {
    text += wrapped(fmt::format("{}: {} ({}).", fmt::join(names, ", "), name(why.first), why.second), width);
  }
  for (const std::string& note : validation.notes) text += wrapped(note, width);
  return text + summary(validation);
}

std::string validation_as_json(const Validation& validation) {
  const auto count = [](std::optional<double> value) { return value ? number(*value) : Json(); };
  Json cases = Json::array();
  for (const Check& check : validation.checks) {
    cases.push_back({{"name", check.of->name},
                     {"verdict", name(check.verdict)},
                     {"reason", check.reason.empty() ? Json() : Json(check.reason)},
                     {"analytic", count(check.analytic)},
                     {"counted", count(check.counted)},
                     {"event_seconds", or_null(check.event_seconds)},
                     {"reported_seconds", or_null(check.reported_seconds)},
                     {"percent_of_peak", or_null(check.percent_of_peak)}});
  }
  return to_text({{"schema", 1},
                  {"passed", validation.passed()},
                  {"device", validation.device},
                  {"cases", cases},
                  {"notes", validation.notes}},
                 2);
}

}  // namespace flopstat
