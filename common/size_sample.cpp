#include "common/size_sample.hpp"

#include <limits>

#include "common/likeness.hpp"

namespace flopstat {
double threads_in(const Geometry& geometry) {
  double threads = 1;
  for (const auto& sides : {geometry.grid, geometry.block}) threads *= 1.0 * sides[0] * sides[1] * sides[2];
  return threads;
}

int size_class(double threads) { return std::ilogb(std::max(threads, 1.0)); }

void SizeSample::add(double amount, double threads, double seconds) {
  amount_a_thread_.add(amount / threads);
  seconds_.add(seconds);
  seconds_a_thread_.add(seconds / threads);
}

double SizeSample::relative_error() const {
  const Stats& seen = amount_a_thread_;
  if (seen.count < 2) return std::numeric_limits<double>::infinity();
  if (seen.sum == 0) return 0;
  return t_quantile(seen.count - 1) * seen.deviation() * std::sqrt(1 + (1 / seen.size())) / seen.mean();
}

bool SizeSample::could_include(double threads, double seconds) const {
  constexpr double scatter = 1.25;
  constexpr double slack = 1e-6;
  // A short kernel's time does not grow with its threads, and a long one's does.
  const double least = std::min(seconds_.min, seconds_a_thread_.min * threads);
  const double most = std::max(seconds_.max, seconds_a_thread_.max * threads);
  return size() > 0 && within_factor(seconds, std::clamp(seconds, least, most), scatter, slack);
}

}  // namespace flopstat
