#pragma once

#include <cstdint>
#include <optional>

#include "common/counters.hpp"
#include "common/stats.hpp"
#include "model/random.hpp"

namespace flopstat {

// The counted launches of a launch group whose durations say nothing of its work. They are drawn at random,
// ever further apart, and the launches between two of them take the mean of the two. Launches are numbered
// from 1.
class RandomSample {
 public:
  struct Mean {
    Counts counts;
    double margin = 0;  // the half-width of its 95% interval, as a share
  };

  explicit RandomSample(std::uint32_t seed) : random_(seed) {}

  // Drawn or not, in the order of their numbers.
  void add(std::uint64_t launch, const Counts& counts);
  // The launch to count next. Nothing once enough have agreed.
  [[nodiscard]] std::optional<std::uint64_t> next() const;
  [[nodiscard]] bool varies() const;
  // Over the first so many launches.
  [[nodiscard]] Mean mean(std::uint64_t launches) const;

 private:
  Random random_;
  std::uint64_t next_ = 0;
  std::uint64_t drawn_ = 0;
  std::uint64_t latest_ = 0;
  Counts latest_counts_;
  Counts sum_;  // of all launches up to the latest
  Stats amounts_;
  // Sums of squares: of the steps between counted launches, of the launches between them, and of their
  // products.
  double steps_ = 0;
  double gaps_ = 0;
  double products_ = 0;
};

}  // namespace flopstat
