#pragma once

#include <cstdint>
#include <random>

namespace flopstat {

// Draws the same in every run, unless it is given a seed. It does no floating-point arithmetic.
class Random {
 public:
  explicit Random(std::uint32_t seed = 1) : engine_(seed) {
    engine_.discard(2);
  }  // a small seed starts with small numbers

  // From `least` to `most`, both included.
  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    return std::uniform_int_distribution(least, most)(engine_);
  }
  bool one_in(std::uint64_t odds) { return between(1, odds) == 1; }

 private:
  std::minstd_rand engine_;
};

}  // namespace flopstat
