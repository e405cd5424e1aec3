#include <gtest/gtest.h>

#include "analysis/report_builder.hpp"

namespace flopstat {
namespace {

using enum Counter;

class EstimateTest : public testing::Test {
 protected:
  EstimateTest() {
    profile.devices.push_back(
        {.uuid = "GPU-1", .compute_capability = 90, .multiprocessors = 100, .max_clock_hz = 1e9});
    profile.kernels.push_back({"kernel", HalfCode::no_arithmetic});
    profile.work.reserve(10);
  }

  WorkRecord& add(std::uint64_t launch_group, std::uint64_t launches, double seconds,
                  std::uint32_t blocks = 1) {
    WorkRecord& work = profile.work.emplace_back();
    work.launch_group = launch_group;
    work.geometry = Geometry{{blocks, 1, 1}, {32, 1, 1}, 0};
    work.launches = launches;
    for (std::uint64_t launch = 0; launch < launches; ++launch) work.time.add(seconds);
    work.readings[Group::tensor] = Reading{{.count = launches}, work.time.sum, {}};
    return work;
  }

  static void count(WorkRecord& work, Counter counter, double value) {
    const Group group = group_of(counter).value_or(Group::vector);
    Reading reading{{}, work.time.mean(), {}};
    reading.counts[counter] = value;
    reading.amounts.add(amount(reading.counts, group));
    work.readings[group] = reading;
  }

  Estimate vector_of(std::size_t index) { return estimate_work(profile).at(index).groups[Group::vector]; }

  Figures totals(std::vector<DevicePeaks> peaks = {}) {
    const Job job{.peaks = std::move(peaks)};
    ReportBuilder builder(job, Grouping::kernel);
    builder.add(Process(profile));
    return std::move(builder).finish().totals;
  }

  Profile profile;
};

TEST_F(EstimateTest, EveryLaunchCountedIsExactAndFewerIsSampled) {
  count(add(0, 1, 1e-3), ffma, 5);
  count(add(1, 10, 1e-3), ffma, 7);
  EXPECT_EQ(vector_of(0).basis, Basis::exact);
  EXPECT_EQ(vector_of(1).basis, Basis::sampled);
  EXPECT_EQ(vector_of(1).counts[ffma], 70);
}

TEST_F(EstimateTest, AColdLaunchKeepsItsLaunchGroupsCountWithAnError) {
  count(add(0, 99, 1e-3), ffma, 5);
  add(0, 1, 4e-3);
  EXPECT_EQ(vector_of(1).counts[ffma], 5);
  EXPECT_NEAR(vector_of(1).error, 33, 1e-9);
}

TEST_F(EstimateTest, WorkBetweenTwoDifferentCountsIsScaledByDuration) {
  count(add(0, 10, 1e-3), ffma, 100);
  count(add(0, 10, 9e-3), ffma, 900);
  add(0, 10, 4e-3);
  EXPECT_NEAR(vector_of(2).counts[ffma], 4000, 1e-6);
}

TEST_F(EstimateTest, OtherArgumentsTakeTheCountedLaunchGroupNearestInDuration) {
  count(add(0, 10, 1e-3), ffma, 100);
  count(add(1, 10, 8e-3), ffma, 4000);
  add(2, 1, 1.02e-3);
  add(3, 1, 6e-3);
  EXPECT_EQ(vector_of(2).counts[ffma], 100);
  EXPECT_NEAR(vector_of(3).counts[ffma], 3000, 1e-6);
  EXPECT_GT(vector_of(2).error, 0);
}

TEST_F(EstimateTest, ARareSizeIsExtrapolatedAndIsAllError) {
  count(add(0, 99, 1e-3), ffma, 100);
  add(1, 1, 1e-3, 2);
  EXPECT_NEAR(totals().counts[ffma], 10'000, 1e-6);
  EXPECT_NEAR(totals().relative_error().value_or(0), 0.01, 1e-9);
  EXPECT_NEAR(totals().counted_fraction(), 0.99, 1e-9);
}

TEST_F(EstimateTest, ACommonUncountedSizeLeavesTheKernelUnknown) {
  count(add(0, 5, 1e-3), ffma, 100);
  add(1, 5, 1e-3, 2);
  EXPECT_EQ(totals().flop_basis(), Basis::uncounted);
  EXPECT_FALSE(totals().percent_of_peak());
  EXPECT_DOUBLE_EQ(totals().counted_fraction(), 0.5);
}

TEST_F(EstimateTest, ARangeKeepsItsOwnCountsThoughItsShortLaunchesScatter) {
  for (const auto& [range, work, seconds] :
       {std::tuple("few", 10.0, 2e-6), std::tuple("many", 100.0, 4e-6)}) {
    for (const double scatter : {0.0, 0.9e-6}) {
      WorkRecord& bucket = add(0, 25, seconds + scatter);
      bucket.range = range;
      bucket.visits = 12;
      count(bucket, ffma, work);
    }
  }
  EXPECT_EQ(vector_of(0).counts[ffma] + vector_of(1).counts[ffma], 500);
  EXPECT_EQ(vector_of(2).counts[ffma] + vector_of(3).counts[ffma], 5000);
}

TEST_F(EstimateTest, PercentOfPeakSumsOverPrecisions) {
  WorkRecord& work = add(0, 1, 1);
  count(work, ffma, 5e12);
  count(work, tensor_bf16, 102.4e12);
  const Figures figures = totals({{"GPU-1", "", {{"fp32", {.burst = 20e12}}}}});
  EXPECT_DOUBLE_EQ(figures.percent_of_peak().value_or(0), 50 + 25);
  EXPECT_FALSE(figures.against_ceiling[Precision::fp32]);
  EXPECT_TRUE(figures.against_ceiling[Precision::tensor_bf16]);
}

TEST_F(EstimateTest, AnUnknownPeakGivesNoPercent) {
  profile.devices[0].compute_capability = 990;
  count(add(0, 1, 1), ffma, 5e12);
  EXPECT_FALSE(totals().percent_of_peak());
}

TEST_F(EstimateTest, TheBestRateIsTheShortestLaunchs) {
  WorkRecord& work = add(0, 9, 1e-3);
  work.time.add(0.95e-3);
  ++work.launches;
  count(work, ffma, 950);
  EXPECT_DOUBLE_EQ(totals().best_rate[Precision::fp32], 2e6);
}

TEST(Operations, FollowTheDefinition) {
  Counts counts;
  for (const Counter counter : all_of<Counter>)
    counts[counter] = counter < Counter::atomic_fp64 || counter > Counter::asked_fp16 ? 1 : 0;
  EXPECT_EQ(operations(counts)[Precision::fp64], 1 + 1 + 2);
  EXPECT_EQ(operations(counts)[Precision::fp32], (1 + 1 + 2) + (2 + 2 + 4));
  EXPECT_EQ(operations(counts)[Precision::fp16], 2 + 2 + 4);
  EXPECT_EQ(operations(counts)[Precision::tensor_fp8], 1);
}

}  // namespace
}  // namespace flopstat
