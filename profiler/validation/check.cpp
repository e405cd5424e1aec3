#include "validation/check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace flopstat {
namespace {

constexpr double most_time_error = 0.03;
// A library scales its result, and may add up partial ones.
constexpr double most_library_excess = 0.01;
// Where the report itself says that constant loads are in the count.
constexpr double most_phantom_excess = 0.001;

double sum(const Operations& done) { return std::accumulate(done.values.begin(), done.values.end(), 0.0); }

double counted_in(const Case& each, const Operations& done) {
  if (each.counting == Counting::none) return sum(done);
  const bool may_use_tensor = each.counting == Counting::library && each.precision == Precision::fp64;
  return done[each.precision] + (may_use_tensor ? done[Precision::tensor_fp64] : 0);
}

bool counts_agree(const Case& each, double analytic, const Figures& figures) {
  const Operations done = operations(figures.counts);
  const double counted = counted_in(each, done);
  const auto within = [&](double found, double excess) {
    return found >= analytic && found <= analytic * (1 + excess);
  };
  const double phantoms = figures.fp16_is_upper_bound ? most_phantom_excess : 0;
  const Counts& counts = figures.counts;
  switch (each.counting) {
    case Counting::multiple:
      return counted > 0 && std::fmod(counted, analytic) == 0;
    case Counting::library:
      return within(counted, most_library_excess);
    case Counting::instructions:
      return counted == sum(done) &&
             within(2 * (counts[Counter::hadd] + counts[Counter::hmul] + counts[Counter::hfma]), phantoms);
    default:
      return counted == sum(done) && within(counted, phantoms);
  }
}

}  // namespace

std::string_view name(Grade verdict) {
  constexpr EnumArray<Grade, std::string_view> names{{"passed", "failed", "skipped"}};
  return names[verdict];
}

Check compare(const Reference& reference, std::span<const Figures> kernels, int runs) {
  const Case& each = *reference.of;
  const double analytic = each.counting == Counting::none ? 0 : reference.amount;
  Check check{
      .of = &each, .verdict = Grade::failed, .analytic = analytic, .event_seconds = reference.seconds};
  Figures all;
  // The fastest launch, like the fastest run, is free of the hiccups that a mean would keep.
  double seconds = 0;
  for (const Figures& kernel : kernels) {
    all.merge(kernel);
    seconds += kernel.time.min * static_cast<double>(kernel.launches) / runs;
  }
  all.counts = all.counts / runs;
  const bool counted = all.launches > 0 && all.flop_basis() != Basis::uncounted;
  if (all.timed()) check.reported_seconds = seconds;
  if (counted) check.counted = counted_in(each, operations(all.counts));
  check.percent_of_peak = all.percent_of_peak();

  if (!all.timed()) {
    check.reason = "it was not timed";
  } else if (!counted) {
    check.reason = "it was not counted";
  } else if (!counts_agree(each, analytic, all)) {
    check.reason = fmt::format("expected {:.0f} operations; counted {:.0f}, of {:.0f} in all precisions",
                               analytic, check.counted.value_or(0), sum(operations(all.counts)));
  } else if (const double error = (seconds / reference.seconds) - 1; std::abs(error) > most_time_error) {
    check.reason = fmt::format("the reported time is off by {:+.1f}%", 100 * error);
  } else {
    check.verdict = Grade::passed;
  }
  return check;
}

std::size_t Validation::count(Grade verdict) const {
  return static_cast<std::size_t>(std::ranges::count(checks, verdict, &Check::verdict));
}

}  // namespace flopstat
