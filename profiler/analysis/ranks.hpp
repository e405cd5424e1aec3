// How the work of an MPI, Slurm or torchrun job is spread over its ranks.
#pragma once

#include <map>

#include "analysis/figures.hpp"

namespace flopstat {

struct RankSummary {
  struct Span {
    std::int64_t first;
    std::int64_t last;
  };

  std::optional<std::int64_t> expected;
  std::size_t found = 0;
  std::vector<Span> missing;
  // Of kernels other than communication, in which the other ranks wait for the slowest.
  Stats work_seconds;
  std::int64_t slowest = 0;
  // Absent where a rank's count is unknown for over 1% of its time.
  EnumArray<Precision, std::optional<Stats>> operations;
};

// Nothing unless the job has several ranks.
std::optional<RankSummary> summarize_ranks(const std::map<std::int64_t, Figures>& by_rank,
                                           std::optional<std::int64_t> expected);

}  // namespace flopstat
