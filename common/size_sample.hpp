// Where a kernel's sizes keep changing, a few of them stand for the others, by their work for each thread.
// The sampler and the analysis must agree on when they may.
#pragma once

#include "common/profile.hpp"

namespace flopstat {

double threads_in(const Geometry& geometry);

// Launches of one kernel are compared only within a factor of two in threads.
int size_class(double threads);

// A sample whose error is larger predicts nothing.
inline constexpr double largest_useful_error = 0.6;

// Counted launches of one size class, each with different arguments.
class SizeSample {
 public:
  void add(double amount, double threads, double seconds);

  [[nodiscard]] std::uint64_t size() const { return amount_a_thread_.count; }
  // The half-width of the 95% prediction interval for another launch, as a share of the prediction. It takes
  // two launches.
  [[nodiscard]] double relative_error() const;
  // False if a launch took too long or too little to be like these: its arguments then change its work.
  [[nodiscard]] bool could_include(double threads, double seconds) const;

 private:
  Stats amount_a_thread_;
  Stats seconds_;
  Stats seconds_a_thread_;
};

}  // namespace flopstat
