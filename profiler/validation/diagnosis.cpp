#include "validation/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/advice.hpp"

namespace flopstat {
namespace {

// The library's notes name the cause and the remedy.
std::string cause(const Report& report, std::string_view otherwise) {
  return report.notes.empty() ? std::string(otherwise) : fmt::to_string(fmt::join(report.notes, " "));
}

Finding of_counters(const Report& report, const Check& check) {
  if (!check.counted) {
    const auto& skip_reasons = report.totals.uncounted_seconds;
    const SkipReason skip_reason =
        skip_reasons.empty() ? SkipReason::no_counters : skip_reasons.begin()->first;
    return {"counters", false, cause(report, explain(skip_reason))};
  }
  if (check.counted == check.analytic)
    return {"counters", true,
            fmt::format("permitted, and a kernel's {:.0f} FLOPs counted exactly", *check.counted)};
  return {"counters", false,
          fmt::format("A kernel of {:.0f} FLOPs counted as {:.0f}. Do not trust flopstat on this GPU; "
                      "flopstat validate shows what else is off.",
                      check.analytic.value_or(0), *check.counted)};
}

}  // namespace

std::vector<Finding> diagnose(const Report& report, const Check& check) {
  if (!check.reported_seconds) return {{"CUPTI", false, cause(report, "It timed no kernel.")}};
  return {{"CUPTI", true, report.cupti}, of_counters(report, check)};
}

}  // namespace flopstat
