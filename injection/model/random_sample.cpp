#include "model/random_sample.hpp"

#include <algorithm>
#include <cmath>

#include "common/likeness.hpp"

namespace flopstat {
namespace {

// Other work in a quarter of the launches escapes these once in 100 times.
constexpr std::uint64_t enough_to_agree = 16;

}  // namespace

void RandomSample::add(std::uint64_t launch, const Counts& counts) {
  if (launch <= latest_) return;
  if (latest_ == 0) latest_counts_ = counts;
  const auto gap = static_cast<double>(launch - latest_ - 1);
  const double step = amount(counts, Group::vector) - amount(latest_counts_, Group::vector);
  sum_ += latest_counts_ * (gap / 2);
  sum_ += counts * (1 + (gap / 2));
  steps_ += step * step;
  gaps_ += gap * gap;
  products_ += step * step * gap * gap;
  amounts_.add(amount(counts, Group::vector));
  latest_ = launch;
  latest_counts_ = counts;

  // The first come soon, since the program may end. The more counts differ, the more of them are needed.
  const double variation = amounts_.sum > 0 ? amounts_.deviation() / amounts_.mean() : 0;
  const auto parts = static_cast<std::uint64_t>(std::clamp(400 * variation * variation, 1.0, 32.0));
  const std::uint64_t longest_gap = 3 + (drawn_ < enough_to_agree ? drawn_ : launch / parts);
  if (launch < next_ && next_ <= launch + longest_gap) return;
  ++drawn_;
  next_ = launch + random_.between(1, longest_gap);
}

std::optional<std::uint64_t> RandomSample::next() const {
  return varies() || drawn_ < enough_to_agree ? std::optional(next_) : std::nullopt;
}

bool RandomSample::varies() const { return !repeats(amounts_); }

RandomSample::Mean RandomSample::mean(std::uint64_t launches) const {
  const auto all = static_cast<double>(std::max(launches, latest_));
  const double rest = all - static_cast<double>(latest_);
  Counts sum = sum_;
  sum += latest_counts_ * rest;
  // Half a squared step estimates a launch's variance, with a drift taken out. The widest gaps are few, and
  // their own steps can be small by chance.
  const double each = steps_ / (2 * std::max(amounts_.size() - 1, 1.0));
  const double unseen = all - amounts_.size();
  // Where counting has stopped, the work may have moved as far as it ever did.
  const double of_the_rest = rest > all / 8 ? std::max(each, std::pow(amounts_.max - amounts_.min, 2)) : each;
  const double variance =
      std::max(products_ / 2, each * gaps_) + (each * unseen) + (of_the_rest * rest * rest);
  const double total = amount(sum, Group::vector);
  const double half_width = t_quantile(std::max<std::uint64_t>(amounts_.count, 2) - 1) * std::sqrt(variance);
  return {sum / all, total > 0 ? half_width / total : 0};
}

}  // namespace flopstat
