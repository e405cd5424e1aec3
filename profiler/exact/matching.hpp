// Finds the same work in each run of --count exact: by kernel, size and arguments, never by order.
#pragma once

#include <map>
#include <vector>

#include "common/profile.hpp"

namespace flopstat {

// The profiles of one run's processes.
using Run = std::vector<Profile>;
using CountingRuns = std::map<std::size_t, Run>;  // by pass

struct InRange {
  std::uint64_t launches = 0;
  CounterSums counter_sums;
};

// One run's launches of some work.
struct Side {
  std::uint64_t launches = 0;
  std::uint64_t fingerprint = 0;  // equal in two runs if their launches had the same arguments, in any order
  std::size_t argument_sets = 0;  // at least this many
  Stats time;
  CounterSums counter_sums;
  SkipReason skip_reason = SkipReason::unmatched;
  std::map<std::string, InRange> ranges;  // without the launches that were in none
};

struct Match {
  std::string symbol;
  std::string chip;
  bool in_graph = false;
  bool pooled = false;               // holds the arguments that not every run had
  std::vector<WorkRecord*> records;  // the timing run's
  Side timed;
  std::map<std::size_t, Side> counted;  // by pass

  // Of the passes in which any launch was counted.
  [[nodiscard]] SumsByPass sums_by_pass() const;
  // False if the code has no tensor instruction and none was seen.
  [[nodiscard]] bool may_use_tensor() const;
};

// Kernels that ran with no launch call, and no known node, are left out.
std::vector<Match> match_runs(Run& timing, const CountingRuns& counting);

}  // namespace flopstat
