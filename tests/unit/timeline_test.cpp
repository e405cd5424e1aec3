#include "model/timeline.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <numeric>
#include <set>

#include "common/stats.hpp"

namespace flopstat {
namespace {

double sum(const std::vector<double>& bins) { return std::accumulate(bins.begin(), bins.end(), 0.0); }

TEST(Timeline, ALongKernelIsSpreadOverItsBins) {
  Timeline timeline;
  timeline.add(0.5, 2);
  const std::vector<double> bins = timeline.bins(100);
  ASSERT_EQ(bins.size(), 101U);
  EXPECT_EQ(std::vector(bins.begin(), bins.begin() + 4), (std::vector{0.5, 1.0, 0.5, 0.0}));
}

TEST(Timeline, AYearFitsTheSameNumberOfBins) {
  Timeline timeline;
  Timeline early;
  early.add(0, 1e-3);
  timeline.add(3e7, 1);
  timeline.merge(early);
  EXPECT_LE(timeline.bins(3.1e7).size(), Timeline::max_bins);
  EXPECT_NEAR(sum(timeline.bins(3.1e7)), 1.001, 1e-9);
}

RC_GTEST_PROP(BusyTime, IsTheUnionInAnyOrder, ()) {
  const auto intervals = *rc::gen::container<std::vector<std::pair<int, int>>>(
      rc::gen::pair(rc::gen::inRange(0, 300), rc::gen::inRange(1, 20)));
  BusyTime busy;
  std::set<int> covered;
  for (const auto& [start, length] : intervals) {
    busy.add(start, length);
    for (int second = start; second < start + length; ++second) covered.insert(second);
  }
  RC_ASSERT(sum(busy.timeline().bins(400)) == static_cast<double>(covered.size()));
}

RC_GTEST_PROP(Stats, MergeAsIfAddedInTurn,
              (const std::vector<short>& first, const std::vector<short>& second)) {
  Stats merged;
  Stats rest;
  for (const short value : first) merged.add(value);
  Stats in_turn = merged;
  for (const short value : second) {
    rest.add(value);
    in_turn.add(value);
  }
  merged.merge(rest);
  RC_ASSERT(std::abs(merged.deviation() - in_turn.deviation()) < 1e-6);
  merged.spread = in_turn.spread;
  RC_ASSERT(merged == in_turn);
}

}  // namespace
}  // namespace flopstat
