// Gives the records of a timing run their shares of what the counting runs read.
#pragma once

#include "exact/matching.hpp"

namespace flopstat {

// Shares a total among the records, in whole counts that add up to it: by launches if the work is `steady`,
// and otherwise by time.
void share_out(const std::vector<WorkRecord*>& records, const Reading& total, Group group, bool steady);

// The launches of each NVTX range in which every run counted just as many as were timed, and last the others.
// Those have only their records.
std::vector<Match> divide_by_range(const Match& match);

}  // namespace flopstat
