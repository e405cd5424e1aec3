#include "exact/planning.hpp"

namespace flopstat {
namespace {

PassSet missing_passes(const Match& match, bool first_run) {
  if (match.chip.empty() || match.records.empty()) return 0;
  if (first_run) return just(instruction_pass);
  const SumsByPass sums_by_pass = match.sums_by_pass();
  if (sums_by_pass.empty()) return 0;  // what stopped one run from counting it will stop the next
  if (!sums_by_pass.contains(memory_pass)) return just(memory_pass);
  return match.may_use_tensor() ? missing_tensor_passes(sums_by_pass) : 0;
}

}  // namespace

std::optional<ExactPlan> plan_next_run(Run& timing, const CountingRuns& counting) {
  PassSet missing = 0;
  for (const Match& match : match_runs(timing, counting)) missing |= missing_passes(match, counting.empty());
  for (const auto& [pass, run] : counting) missing &= ~just(pass);
  if (missing == 0) return std::nullopt;
  return ExactPlan{first_of(missing)};
}

}  // namespace flopstat
