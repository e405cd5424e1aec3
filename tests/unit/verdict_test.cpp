#include <gtest/gtest.h>

#include "analysis/hints.hpp"
#include "analysis/judge.hpp"

namespace flopstat {
namespace {

constexpr double fp32_peak = 60e12;
constexpr double dram_peak = 3e12;
constexpr double l2_peak = 8e12;
constexpr Geometry large{{1000, 1, 1}, {256, 1, 1}};

// One second of work, on 100 multiprocessors.
Figures judged(std::initializer_list<std::pair<Counter, double>> counts,
               std::optional<Geometry> geometry = large, std::optional<Group> uncounted = {}) {
  ReportedDevice device{
      .dram_roof = Roof{dram_peak, true}, .l2_roof = Roof{l2_peak, true}, .multiprocessors = 100};
  device.roofs[Precision::fp32] = {fp32_peak, true};
  device.roofs[Precision::fp64] = {fp32_peak / 2, true};
  WorkEstimate estimate{.seconds = 1};
  for (const Group group : all_of<Group>) {
    if (group == uncounted) continue;
    estimate.groups[group].basis = Basis::exact;
    for (const auto& [counter, count] : counts)
      estimate.groups[group].counts[counter] = group_of(counter) == group ? count : 0;
  }
  Figures figures = figures_of({.launches = 1}, estimate, {"kernel"}, device.roofs, std::nullopt);
  figures.judgement =
      judge(figures, geometry ? std::optional(GridFill::of(*geometry)) : std::nullopt, device);
  return figures;
}

void expect_verdict(const Figures& figures, Bound bound, Limit roof, double percent, double to_win) {
  const Verdict verdict = figures.verdict().value_or(Verdict{Bound::count_});
  EXPECT_EQ(verdict.bound, bound);
  EXPECT_EQ(verdict.roof, roof);
  EXPECT_NEAR(verdict.percent_of_roof, percent, 1e-6);
  EXPECT_NEAR(verdict.seconds_to_win, to_win, 1e-6);
}

using enum Counter;

TEST(Verdict, TheNearestRoofBinds) {
  expect_verdict(judged({{ffma, 0.4 * fp32_peak}, {dram_read, 0.7 * dram_peak}}), Bound::compute,
                 Limit::compute, 80, 0.2);
  expect_verdict(judged({{ffma, 1e9}, {dram_read, 0.6 * dram_peak}, {dram_write, 0.3 * dram_peak}}),
                 Bound::memory, Limit::dram, 90, 0.1);
  expect_verdict(judged({{l2_bytes, 0.75 * l2_peak}}), Bound::memory, Limit::l2, 75, 0.25);
}

TEST(Verdict, TheComputeRoofFollowsTheFmaShareAndThePrecisions) {
  const Figures adds = judged({{fadd, 0.5 * fp32_peak}});
  EXPECT_EQ(adds.percent_of_peak(), 50);
  expect_verdict(adds, Bound::compute, Limit::compute, 100, 0);
  expect_verdict(judged({{ffma, 0.2 * fp32_peak}, {dmul, 0.1 * fp32_peak}}), Bound::compute, Limit::compute,
                 80, 0.2);
}

TEST(Verdict, FarFromEveryRoofTheGridDecides) {
  const auto bound = [](std::uint32_t blocks, std::uint32_t threads) {
    return judged({{ffma, 0.05 * fp32_peak}}, Geometry{{blocks, 1, 1}, {threads, 1, 1}})
        .verdict()
        .value_or(Verdict{})
        .bound;
  };
  EXPECT_EQ(bound(1, 1024), Bound::parallelism);
  EXPECT_EQ(bound(50, 1024), Bound::parallelism);
  EXPECT_EQ(bound(100, 32), Bound::parallelism);
  EXPECT_EQ(bound(100, 128), Bound::latency);
  EXPECT_EQ(bound(400, 1), Bound::latency);
}

TEST(Verdict, ThereIsNoneWhileAnUnknownRoofMayBind) {
  EXPECT_FALSE(judged({{ffma, 1e9}}, large, Group::memory).verdict());
  EXPECT_FALSE(judged({{dram_read, 1e9}}, large, Group::vector).verdict());
  EXPECT_FALSE(judged({{ffma, 1e9}, {dram_read, unread}, {l2_bytes, unread}}).verdict());
  EXPECT_FALSE(judged({{ffma, 1e9}}, std::nullopt).verdict());
  expect_verdict(judged({{dram_read, 0.9 * dram_peak}}, large, Group::vector), Bound::memory, Limit::dram, 90,
                 0.1);
}

TEST(Verdict, WithoutDramCountersL2BoundsItsTraffic) {
  expect_verdict(judged({{ffma, 0.05 * fp32_peak}, {dram_read, unread}, {l2_bytes, 0.1 * dram_peak}}),
                 Bound::latency, Limit::compute, 10, 0.9);
  EXPECT_FALSE(
      judged({{ffma, 0.05 * fp32_peak}, {dram_read, unread}, {l2_bytes, 0.9 * dram_peak}}).verdict());
}

TEST(Verdict, EachPartOfARowMeetsItsOwnRoof) {
  Figures row = judged({{ffma, 0.45 * fp32_peak}});
  row.merge(judged({{dram_read, 0.9 * dram_peak}}));
  row.merge(judged({{dram_read, 0.9 * dram_peak}}));
  expect_verdict(row, Bound::memory, Limit::dram, 90, 0.3);
  row.merge(judged({}, large, Group::memory));
  EXPECT_FALSE(row.verdict());
}

TEST(Verdict, AFigureOverTheComputeRoofIsKeptAndExplained) {
  EXPECT_FALSE(applies(Hint::over_compute_roof, judged({{dram_write, 1.04 * dram_peak}})));
  EXPECT_TRUE(applies(Hint::over_compute_roof, judged({{fadd, 0.51 * fp32_peak}})));
  EXPECT_FALSE(applies(Hint::over_compute_roof, judged({{fadd, 0.5 * fp32_peak}})));
}

TEST(Verdict, Fp64IsPointedOutOnlyBesideMoreFp32) {
  EXPECT_TRUE(applies(Hint::stray_fp64, judged({{ffma, 1e9}, {dmul, 1e6}})));
  EXPECT_FALSE(applies(Hint::stray_fp64, judged({{ffma, 1e6}, {dmul, 1e9}})));
  EXPECT_FALSE(applies(Hint::stray_fp64, judged({{ffma, 1e9}})));
}

}  // namespace
}  // namespace flopstat
