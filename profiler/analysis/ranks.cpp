#include "analysis/ranks.hpp"

#include <ranges>

namespace flopstat {
namespace {

bool is_known(const Figures& figures, Precision precision) {
  if (figures.known(group_of(precision))) return true;
  const double known = figures.known_seconds(precision);
  return known > 0 && known >= 0.99 * (figures.seconds - figures.communication_seconds);
}

std::vector<RankSummary::Span> gaps(const std::map<std::int64_t, Figures>& by_rank, std::int64_t expected) {
  std::vector<RankSummary::Span> missing;
  std::int64_t next = 0;
  for (const std::int64_t rank : std::views::keys(by_rank)) {
    if (rank < 0 || rank >= expected) continue;
    if (rank > next) missing.push_back({next, rank - 1});
    next = rank + 1;
  }
  if (next < expected) missing.push_back({next, expected - 1});
  return missing;
}

}  // namespace

std::optional<RankSummary> summarize_ranks(const std::map<std::int64_t, Figures>& by_rank,
                                           std::optional<std::int64_t> expected) {
  if (by_rank.empty() || (by_rank.size() == 1 && expected.value_or(1) <= 1)) return std::nullopt;
  RankSummary summary{
      .expected = expected, .found = by_rank.size(), .missing = gaps(by_rank, expected.value_or(0))};
  summary.operations.values.fill(Stats{});
  for (const auto& [rank, figures] : by_rank) {
    const double seconds = std::max(figures.seconds - figures.communication_seconds, 0.0);
    if (summary.work_seconds.count == 0 || seconds > summary.work_seconds.max) summary.slowest = rank;
    summary.work_seconds.add(seconds);
    const Operations done = figures.done();
    for (const Precision precision : all_of<Precision>) {
      std::optional<Stats>& spread = summary.operations[precision];
      if (!is_known(figures, precision)) spread.reset();
      if (spread) spread->add(done[precision]);
    }
  }
  return summary;
}

}  // namespace flopstat
