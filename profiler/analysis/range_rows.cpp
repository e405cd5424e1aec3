#include "analysis/range_rows.hpp"

#include <ranges>
#include <utility>

namespace flopstat {

std::string_view parent_of(std::string_view range) {
  const std::size_t last = range.rfind(" / ");
  return range.substr(0, last == std::string_view::npos ? 0 : last);
}

void RangeMeter::add(const Profile& profile, const std::optional<Pattern>& filter) {
  // Until a process ends, they may be of an earlier time than its launches.
  lacks_times_ |= !profile.process.complete;
  std::map<std::string_view, RangeTimeRecord> own;
  for (const DeviceRecord& device : profile.devices) {
    for (const RangeTimeRecord& time : device.range_times) {
      // Each GPU has the host's entries, from when the process first used it.
      RangeTimeRecord& sum = own[time.range];
      sum = {time.range, std::max(sum.entries, time.entries), std::max(sum.seconds, time.seconds),
             sum.idle_seconds + time.idle_seconds};
    }
  }
  for (const auto& [range, entries, seconds, idle_seconds] : std::views::values(own)) {
    if (filter && !filter->is_in(range)) continue;
    RangeTimeRecord& sum = times_[range];
    sum = {range, sum.entries + entries, sum.seconds + seconds, sum.idle_seconds + idle_seconds};
  }
}

std::vector<RangeRow> RangeMeter::rows(std::span<const Row> kernels, bool knows_idle_time) const {
  // The library keeps 32 levels, but a name may have the separator in it.
  constexpr int deepest = 64;
  std::map<std::string, RangeRow, std::less<>> by_range;
  for (const Row& row : kernels) by_range[row.range].figures.merge(row.figures);
  for (const auto& [range, time] : times_) {
    // Past their limits, launches and entries fold into it at different names.
    if (lacks_times_ || range.find("(other ranges)") != std::string::npos) continue;
    if (!by_range.contains(range) && by_range.contains("(other ranges)")) continue;
    RangeRow& row = by_range[range];
    row.entries = time.entries;
    row.wall_seconds = time.seconds;
    if (knows_idle_time) row.idle_seconds = time.idle_seconds;
  }
  // A parent sorts before its children, so none is added ahead of the loop.
  for (auto& [range, row] : by_range) {
    row.inclusive.merge(row.figures);
    std::string_view outer = parent_of(range);
    for (int level = 0; !outer.empty() && level < deepest; outer = parent_of(outer), ++level)
      by_range[std::string(outer)].inclusive.merge(row.figures);
  }
  std::vector<RangeRow> rows;
  for (auto& [range, row] : by_range) {
    row.name = range.empty() ? "no range" : range;
    row.range = range;
    rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const RangeRow& row) { return row.figures.seconds; });
  return rows;
}

std::vector<RangeRow> as_tree(std::span<const RangeRow> rows) {
  std::map<std::string_view, std::vector<const RangeRow*>> children;
  for (const RangeRow& row : rows) children[parent_of(row.range)].push_back(&row);
  std::vector<const RangeRow*> to_visit;
  const auto queue_children = [&](std::string_view range) {
    std::vector<const RangeRow*> inner = std::exchange(children[range], {});
    std::ranges::stable_sort(inner, std::greater{}, [](const RangeRow* row) {
      return std::max(row->inclusive.seconds, row->wall_seconds.value_or(0));
    });
    to_visit.insert(to_visit.end(), inner.rbegin(), inner.rend());
  };
  std::vector<RangeRow> tree;
  for (queue_children(""); !to_visit.empty();) {
    const RangeRow& row = *to_visit.back();
    to_visit.pop_back();
    tree.emplace_back(row).figures = row.inclusive;
    queue_children(row.range);
  }
  return tree;
}

}  // namespace flopstat
