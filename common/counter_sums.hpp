// Counter values, from one launch to the sums over many.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/chips.hpp"
#include "common/stats.hpp"

namespace flopstat {

// Where a kernel's tensor operations are looked for, in this order.
struct TensorSearch {
  PassSet by_call = 0;  // of a library's products, which have one type, so that any find ends the search
  PassSet by_code = 0;  // of its instructions, all of which are read
  PassSet all = 0;      // if the tensor cores were active and those held nothing
};

// What some launches read in one pass.
struct CounterSums {
  Stats operations;  // one value for each launch
  Stats l2_bytes;
  Counts counts;
  double explained_activity = 0;  // the tensor activity that these operations account for
  double seconds = 0;             // what the launches would have taken undisturbed
  TensorSearch search;            // in the memory pass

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
PassSet missing_tensor_passes(const SumsByPass& sums_by_pass);

// The pass that sees most of the work: the largest tensor pass, or the instruction pass if there is none.
std::size_t main_pass(const SumsByPass& sums_by_pass);

}  // namespace flopstat
