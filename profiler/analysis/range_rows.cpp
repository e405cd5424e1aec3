#include "analysis/range_rows.hpp"

#include <ranges>
#include <utility>

namespace flopstat {
namespace {

using ByRange = std::map<std::string, RangeRow>;

bool is_folded(std::string_view range) { return range.find("(other ranges)") != std::string_view::npos; }

// And in the range itself.
void include_in_parents(std::string_view range, const Figures& figures, ByRange& by_range) {
  // The library keeps 32 levels, but a name may have the separator in it.
  constexpr int deepest = 64;
  for (int level = 0; level == 0 || (!range.empty() && level < deepest); range = parent_of(range), ++level)
    by_range[std::string(range)].inclusive.merge(figures);
}

}  // namespace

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
  ByRange by_range;
  for (const Row& row : kernels) by_range[row.range].figures.merge(row.figures);
  // A parent sorts before its children, so none is added ahead of the loop.
  for (const auto& [range, row] : by_range) include_in_parents(range, row.figures, by_range);
  // Past their limits, launches and entries fold at different names.
  const bool has_folded = std::ranges::any_of(kernels, is_folded, &Row::range);
  for (const auto& [range, time] : times_) {
    if (lacks_times_ || is_folded(range) || (has_folded && !by_range.contains(range))) continue;
    include_in_parents(range, {}, by_range);
    RangeRow& row = by_range[range];
    row.entries = time.entries;
    row.wall_seconds = time.seconds;
    if (knows_idle_time) row.idle_seconds = time.idle_seconds;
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
