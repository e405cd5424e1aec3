// The sums of each NVTX range, and the host's time in it.
#pragma once

#include <map>

#include "analysis/report.hpp"

namespace flopstat {

class RangeMeter {
 public:
  // `filter` keeps the paths that match.
  void add(const Profile& profile, const std::optional<Pattern>& filter);
  // From the rows of each range and kernel. The longest come first.
  [[nodiscard]] std::vector<RangeRow> rows(std::span<const Row> kernels, bool knows_idle_time) const;

 private:
  std::map<std::string, RangeTimeRecord> times_;
  bool lacks_times_ = false;
};

// Each range before those inside it, and the longest of those first. Their figures are the inclusive ones.
std::vector<RangeRow> as_tree(std::span<const RangeRow> rows);

// "a / b" of "a / b / c", or nothing of "a".
std::string_view parent_of(std::string_view range);

}  // namespace flopstat
