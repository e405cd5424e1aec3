#include "compare/gate.hpp"

namespace flopstat {
namespace {

constexpr double least_share = 0.01;

// The time, in seconds, that the limit allows it to gain.
double allowance(const Change& seconds, double limit) { return seconds.before.value_or(0) * limit / 100; }

bool is_too_noisy(const Change& seconds, double limit) {
  return seconds.noise > allowance(seconds, limit) && !seconds.beyond_noise();
}

// Among dozens of kernels one is always unlucky, so a part must clear the limit by its whole noise.
Standing standing_of(const Change& seconds, double limit) {
  const double excess = seconds.difference() - allowance(seconds, limit);
  if (excess > seconds.noise) return Standing::regressed;
  return excess > 0 || is_too_noisy(seconds, limit) ? Standing::unsure : Standing::passed;
}

}  // namespace

Gate apply_gate(const Comparison& comparison, double limit) {
  if (!comparison.doubts.empty()) return {.limit = limit, .outcome = Outcome::not_compared};
  const Change& total = comparison.totals.seconds;
  Gate gate{.limit = limit,
            .total_regressed = total.difference() > allowance(total, limit) && total.beyond_noise(),
            .too_noisy = is_too_noisy(total, limit)};

  const auto mattered = [&](const Change& part) {
    return part.before >= least_share * total.before.value_or(0);
  };
  const auto matters = [&](const Change& part) {
    return part.after >= least_share * total.after.value_or(0);
  };
  for (const RowChange& row : comparison.rows) {
    const Change& seconds = row.work.seconds;
    const bool judged = row.presence == Presence::both && (mattered(seconds) || matters(seconds));
    gate.rows.push_back(judged ? standing_of(seconds, limit) : Standing::minor);
  }
  if (comparison.replacement && mattered(*comparison.replacement))
    gate.replacement = standing_of(*comparison.replacement, limit);

  if (gate.total_regressed || gate.replacement == Standing::regressed ||
      std::ranges::count(gate.rows, Standing::regressed) > 0) {
    gate.outcome = Outcome::regressed;
  } else if (gate.too_noisy) {
    gate.outcome = Outcome::not_compared;
  }
  return gate;
}

}  // namespace flopstat
