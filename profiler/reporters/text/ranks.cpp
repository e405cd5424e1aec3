#include "reporters/text/ranks.hpp"

#include <fmt/format.h>

#include "reporters/cells.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

template <class Format>
std::string spread(const Stats& values, const Format& format) {
  return fmt::format("{} to {}, mean {}", format(values.min), format(values.max), format(values.mean()));
}

std::string missing(const RankSummary& ranks) {
  constexpr std::size_t most_named = 8;
  std::string list;
  for (const auto& [first, last] : std::span(ranks.missing).first(std::min(ranks.missing.size(), most_named)))
    list += (list.empty() ? "" : ", ") +
            (first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  if (ranks.missing.size() > most_named) list += " and more";
  return fmt::format(
      "Ranks missing, of {}: {}. They did not start CUDA, or left no readable file here; give every rank the "
      "same -o.",
      ranks.expected.value_or(0), list);
}

}  // namespace

std::vector<std::string> rank_lines(const Report& report) {
  std::vector<std::string> lines;
  if (!report.ranks) return lines;
  const RankSummary& ranks = *report.ranks;
  if (ranks.found > 1 && ranks.work_seconds.max > 0) {
    lines.push_back(fmt::format("Kernel time of a rank: {}. The slowest of {} is rank {}.",
                                spread(ranks.work_seconds, duration), ranks.found, ranks.slowest));
    const std::vector<Precision> used = report.totals.precisions();
    if (const auto done = used.empty() ? std::nullopt : ranks.operations[used.front()]) {
      const std::string mark(
          report.totals.given[used.front()] > 0 ? "~" : sign(bound_on(report.totals, used.front())));
      lines.push_back(fmt::format("{} {}s of a rank: {}.", label(used.front()), unit(used.front()),
                                  spread(*done, [&](double count) { return mark + scaled(count); })));
    }
  }
  if (!ranks.missing.empty()) lines.push_back(missing(ranks));
  return lines;
}

}  // namespace flopstat
