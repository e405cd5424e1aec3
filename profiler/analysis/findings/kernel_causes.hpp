// What slows the launches of one work record.
#pragma once

#include "analysis/findings/finding.hpp"
#include "analysis/findings/stake.hpp"
#include "analysis/report.hpp"

namespace flopstat {

struct JudgedWork {
  const WorkRecord& record;
  const std::string& symbol;
  const std::optional<UsefulWork>& useful;
  const Figures& figures;
  const ReportedDevice& device;
};

struct Loss {
  Cause cause;
  std::string subject;  // losses of one cause and subject make one finding
  double seconds;
  std::string evidence;
  std::string advice;
};

// The first cause that explains it, so that no time is claimed twice.
std::optional<Loss> loss_in(const JudgedWork& work);

// The sizes of a library call that could keep it from the fast kernels, each with its label.
std::vector<std::pair<std::string, std::int64_t>> misaligned_sizes(const CallShape& call);

}  // namespace flopstat
