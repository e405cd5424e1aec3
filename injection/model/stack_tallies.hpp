#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/attribution.hpp"

namespace flopstat {

// Numbers in a StackBook.
using PlaceId = std::uint16_t;
using OperatorId = std::uint16_t;  // 0 for none
inline constexpr PlaceId no_place = 0;

struct StackKey {
  PlaceId place = no_place;
  PlaceId earlier = no_place;  // if it is another, the launch belongs to what the two have in common
  OperatorId op = 0;
  std::uint16_t is_backward = 0;

  [[nodiscard]] std::uint64_t number() const { return std::bit_cast<std::uint64_t>(*this); }
  static StackKey of(std::uint64_t number) { return std::bit_cast<StackKey>(number); }
};

// Whether a launch's stack is read.
enum class StackChoice : std::uint8_t {
  untallied,
  certain,
  drawn,  // at random, and so it stands for the skipped ones
  skipped,
};

struct StackSample {
  StackKey key;
  StackChoice choice = StackChoice::untallied;
  double flop = 0;  // of its library call
};

// The stacks that a launch group was launched from.
class StackTallies {
 public:
  // With its duration, if that was measured undisturbed.
  void add(const StackSample& sample, std::optional<double> seconds = {});
  void merge(const StackTallies& other);

  // Each one's `stack` is the number of its key.
  [[nodiscard]] std::vector<StackShare> shares() const;
  // For the captured launches of a graph with that many nodes like them.
  [[nodiscard]] std::vector<StackShare> shares_of_nodes(std::uint64_t nodes) const;

 private:
  struct Tally {
    std::uint64_t key = 0;
    std::uint64_t sampled = 0;
    std::uint64_t drawn = 0;  // of those
    std::uint64_t timed = 0;  // likewise
    double seconds = 0;       // of those
    double flop = 0;
  };

  Tally& tally_of(std::uint64_t key);

  std::vector<Tally> tallies_;  // by key
  std::uint64_t skipped_ = 0;
};

}  // namespace flopstat
