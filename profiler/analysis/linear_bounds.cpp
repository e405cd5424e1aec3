#include "analysis/linear_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace flopstat {
namespace {

// A difference of two like numbers must be 0, or it would be taken for a pivot.
long double minus(long double left, long double right) {
  constexpr long double noise = 1e-15L;
  return std::abs(left - right) <= noise * std::abs(left) ? 0 : left - right;
}

}  // namespace

LinearBounds::LinearBounds(std::vector<Equation> equations)
    : rows_(std::move(equations)), unknowns_(rows_.front().factors.size()), basis_(rows_.size()) {
  std::iota(basis_.begin(), basis_.end(), unknowns_);
}

std::optional<LinearBounds> LinearBounds::of(std::vector<Equation> equations) {
  const long double largest = std::ranges::max_element(equations, {}, &Equation::total)->total;
  LinearBounds bounds(std::move(equations));
  std::vector<long double> shortfalls(bounds.unknowns_);
  shortfalls.resize(bounds.unknowns_ + bounds.rows_.size(), 1);
  if (std::abs(bounds.minimize(shortfalls)) > rounding * largest) return std::nullopt;
  // A shortfall that stayed in the basis could grow again. A row with no factor left repeats the others.
  for (std::size_t row = 0; row < bounds.rows_.size(); ++row) {
    if (bounds.basis_[row] < bounds.unknowns_) continue;
    auto& [factors, total] = bounds.rows_[row];
    total = 0;
    const auto factor = std::ranges::find_if(factors, [](long double each) { return each != 0; });
    if (factor != factors.end()) bounds.pivot(row, static_cast<std::size_t>(factor - factors.begin()));
  }
  return bounds;
}

LinearBounds::Range LinearBounds::range_of(std::span<const long double> weights) {
  std::vector<long double> costs(weights.begin(), weights.end());
  costs.resize(unknowns_ + rows_.size());
  const long double least = minimize(costs);
  for (long double& cost : costs) cost = -cost;
  return {static_cast<double>(least), static_cast<double>(-minimize(costs))};
}

long double LinearBounds::minimize(std::span<const long double> costs) {
  // The steepest way is quick and can cycle. Bland's rule, which takes the first, cannot.
  constexpr int steepest_steps = 32;
  constexpr int most_steps = 256;
  for (int step = 0; step < most_steps; ++step) {
    const std::optional<std::size_t> unknown = entering(costs, step >= steepest_steps);
    if (!unknown) {
      long double sum = 0;
      for (std::size_t row = 0; row < rows_.size(); ++row) sum += costs[basis_[row]] * rows_[row].total;
      return sum;
    }
    const std::optional<std::size_t> row = leaving(*unknown);
    if (!row) break;
    pivot(*row, *unknown);
  }
  return -HUGE_VALL;
}

std::optional<std::size_t> LinearBounds::entering(std::span<const long double> costs, bool first) const {
  std::optional<std::size_t> best;
  long double steepest = 0;
  for (std::size_t unknown = 0; unknown < unknowns_ && !(first && best); ++unknown) {
    long double slope = costs[unknown];
    for (std::size_t row = 0; row < rows_.size(); ++row)
      slope = minus(slope, costs[basis_[row]] * rows_[row].factors[unknown]);
    if (slope >= steepest) continue;
    steepest = slope;
    best = unknown;
  }
  return best;
}

std::optional<std::size_t> LinearBounds::leaving(std::size_t unknown) const {
  const auto order = [&](std::size_t row) {
    return std::pair(rows_[row].total / rows_[row].factors[unknown], basis_[row]);
  };
  std::optional<std::size_t> best;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    if (rows_[row].factors[unknown] > 0 && (!best || order(row) < order(*best))) best = row;
  }
  return best;
}

void LinearBounds::pivot(std::size_t row, std::size_t unknown) {
  Equation& solved = rows_[row];
  const long double divisor = solved.factors[unknown];
  for (long double& factor : solved.factors) factor /= divisor;
  solved.total /= divisor;
  for (Equation& other : rows_) {
    const long double times = other.factors[unknown];
    if (&other == &solved || times == 0) continue;
    for (std::size_t index = 0; index < unknowns_; ++index)
      other.factors[index] = minus(other.factors[index], times * solved.factors[index]);
    other.total = std::max(other.total - (times * solved.total), 0.0L);
  }
  basis_[row] = unknown;
}

}  // namespace flopstat
