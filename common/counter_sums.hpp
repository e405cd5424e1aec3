// Counter values, from one launch to the sums over many.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/chips.hpp"
#include "common/stats.hpp"

namespace flopstat {

// One bit for each of a chip's passes.
using PassSet = std::uint32_t;
constexpr PassSet just(std::size_t pass) { return PassSet{1} << pass; }
constexpr std::size_t first_of(PassSet passes) { return static_cast<std::size_t>(std::countr_zero(passes)); }
inline PassSet all_passes(const Chip& chip) { return just(chip.passes.size()) - 1; }

// What some launches read in one pass.
struct CounterSums {
  Stats operations;  // one value for each launch
  Stats l2_bytes;
  Counts counts;
  double explained_activity = 0;  // the tensor activity that these operations account for
  double seconds = 0;             // what the launches would have taken undisturbed

  void merge(const CounterSums& other);
  [[nodiscard]] double launches() const { return operations.size(); }
};

using SumsByPass = std::map<std::size_t, CounterSums>;  // by pass

void merge(SumsByPass& into, const SumsByPass& more);

// One counted launch.
struct Sample {
  SumsByPass passes;
  std::optional<double> seconds;  // the instruction pass alone gives none
};

// Nothing if a metric that FLOPs depend on is not a count, which is how CUPTI reports most failures.
std::optional<Sample> make_sample(const Chip& chip, PassSet passes,
                                  const std::function<double(const std::string&)>& value_of);

// The passes that must still be read before every tensor operation is known.
PassSet missing_tensor_passes(const Chip& chip, const SumsByPass& sums_by_pass);

// The pass that sees most of the work: the largest tensor pass, or the instruction pass if there is none.
std::size_t main_pass(const SumsByPass& sums_by_pass);

}  // namespace flopstat
