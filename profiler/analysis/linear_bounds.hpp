#pragma once

#include <optional>
#include <span>
#include <vector>

namespace flopstat {

// What linear equations tell of unknowns that cannot be negative, by the simplex method.
class LinearBounds {
 public:
  // The part of a total that rounding may have changed.
  static constexpr double rounding = 1e-12;

  struct Equation {
    std::vector<long double> factors;  // one for each unknown
    long double total = 0;             // not negative
  };
  struct Range {
    double least = 0;
    double most = 0;
  };

  // There must be at least one. Nothing if they have no solution.
  static std::optional<LinearBounds> of(std::vector<Equation> equations);

  // Of a weighted sum of the unknowns, over all solutions. An end that is not found is infinite.
  Range range_of(std::span<const long double> weights);

 private:
  explicit LinearBounds(std::vector<Equation> equations);

  // `costs` go on beyond the unknowns, with one for each equation's shortfall.
  long double minimize(std::span<const long double> costs);
  [[nodiscard]] std::optional<std::size_t> entering(std::span<const long double> costs, bool first) const;
  [[nodiscard]] std::optional<std::size_t> leaving(std::size_t unknown) const;
  void pivot(std::size_t row, std::size_t unknown);

  std::vector<Equation> rows_;
  std::size_t unknowns_;
  std::vector<std::size_t> basis_;  // what each row is solved for
};

}  // namespace flopstat
