#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace flopstat {

// A summary of values that can be merged without keeping them.
struct Stats {
  std::uint64_t count = 0;
  double sum = 0;
  double spread = 0;  // sum of squared distances from the mean
  double min = 0;
  double max = 0;

  void add(double value) { merge({1, value, 0, value, value}); }

  void merge(const Stats& other) {
    if (other.count == 0) return;
    if (count == 0) {
      *this = other;
      return;
    }
    const double gap = other.mean() - mean();
    spread += other.spread + (gap * gap * size() * other.size() / (size() + other.size()));
    count += other.count;
    sum += other.sum;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }

  [[nodiscard]] double size() const { return static_cast<double>(count); }
  [[nodiscard]] double mean() const { return count == 0 ? 0 : sum / size(); }
  [[nodiscard]] double deviation() const { return count < 2 ? 0 : std::sqrt(spread / (size() - 1)); }
  bool operator==(const Stats&) const = default;
};

// Student's t, at 97.5%.
inline double t_quantile(std::uint64_t degrees_of_freedom) {
  constexpr std::array first = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23};
  return first.at(std::min<std::size_t>(degrees_of_freedom, first.size()) - 1);
}

}  // namespace flopstat
