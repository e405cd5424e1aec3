#include "model/device_stats.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "output/stats_export.hpp"

namespace flopstat {
namespace {

class DeviceStatsTest : public testing::Test {
 protected:
  LaunchGroup& launch_group(Words arguments, std::uint32_t blocks = 1) {
    return stats.launch_group_of(kernel, {{blocks, 1, 1}, {32, 1, 1}, 0}, arguments);
  }

  void time(LaunchGroup& launch_group, double seconds) {
    stats.add_time(launch_group, clock, seconds);
    clock += seconds;
    stats.digest();
  }

  void count(LaunchGroup& launch_group, double ffma) {
    const auto value_of = [&](const std::string& name) {
      return name.find("_ffma_") != std::string::npos ? ffma : 0;
    };
    stats.add_sample(launch_group, clock,
                     make_sample(chip, just(instruction_pass), value_of).value_or(Sample{}));
    clock += launch_group.last_seconds.value_or(0);
    stats.digest();
  }

  void time_and_count(LaunchGroup& launch_group, double ffma) {
    time(launch_group, 1e-3);
    count(launch_group, ffma);
  }

  const Chip& chip = *find_chip("GH100");
  DeviceStats stats{&chip, 0};
  Kernel& kernel = stats.add_kernel("kernel", {});
  double clock = 0;
};

TEST_F(DeviceStatsTest, ThreeEqualCountsShowThatAWordIsNoise) {
  for (const std::uint32_t seed : {1U, 2U, 3U}) time_and_count(launch_group({seed, 50}), 10);
  EXPECT_EQ(&launch_group({99, 50}), &launch_group({1, 50}));
  EXPECT_NE(&launch_group({99, 51}), &launch_group({1, 50}));
  EXPECT_EQ(launch_group({99, 50}).buckets.at(0).launches, 6U);
}

TEST_F(DeviceStatsTest, ManyEqualDurationsShowIt) {
  for (std::uint32_t seed = 0; seed < 16; ++seed) time(launch_group({seed}), 1e-3);
  EXPECT_EQ(&launch_group({99}), &launch_group({1}));
}

TEST_F(DeviceStatsTest, AWordThatSeparatesDifferentWorkIsKept) {
  time_and_count(launch_group({0}), 11);
  for (const std::uint32_t size : {1U, 2U, 3U}) time_and_count(launch_group({size}), 10);
  EXPECT_NE(&launch_group({0}), &launch_group({1}));
}

TEST_F(DeviceStatsTest, NoiseIsToldFromTheSizesOfBriefCopies) {
  kernel.probing.state = KernelProbing::State::no_arithmetic;
  time(launch_group({1000, 4096}), 50e-6);
  for (std::uint32_t noise = 0; noise < 20; ++noise)
    time(launch_group({noise, 4 + (12 * (noise % 2))}), 2e-6);
  EXPECT_EQ(&launch_group({99, 4}), &launch_group({0, 4}));
  EXPECT_EQ(&launch_group({99, 4096}), &launch_group({1000, 4096}));
  EXPECT_NE(&launch_group({99, 4096}), &launch_group({99, 4}));
}

TEST_F(DeviceStatsTest, NoiseIsForgottenWhenItTurnsOutToMatter) {
  for (const std::uint32_t size : {1U, 2U, 3U}) time_and_count(launch_group({size}), 10);
  count(launch_group({500}), 5000);
  EXPECT_NE(&launch_group({500}), &launch_group({1}));
}

TEST_F(DeviceStatsTest, LaunchGroupsBeyondTheCapsFold) {
  for (std::uint32_t launch = 0; launch < 100'000; ++launch) launch_group({launch}, 1 + (launch % 1000));
  EXPECT_LE(stats.launch_groups().size(),
            DeviceStats::max_launch_groups + DeviceStats::max_shapes_per_kernel + 1);
  EXPECT_TRUE(launch_group({7}, 999).is_overflow);
  EXPECT_FALSE(launch_group({7}, 999).shape->geometry);
}

TEST_F(DeviceStatsTest, LaunchGroupsThatMergeKeepTheirRanges) {
  RangeBook ranges;
  const RangeId odd = ranges.find_or_add(std::array<std::string, 1>{"odd"}, 0);
  for (std::uint32_t seed = 0; seed < 40; ++seed)
    time(stats.launch_in(launch_group({seed}), seed % 2 == 1 ? odd : no_range), 1e-3);
  Profile profile;
  export_stats(stats, {}, profile, ranges);
  ASSERT_EQ(profile.work.size(), 2U);
  EXPECT_EQ(profile.work[1].range, "odd");
  EXPECT_EQ(profile.work[0].launches, 20U);
  EXPECT_EQ(profile.work[1].launches, 20U);
}

TEST_F(DeviceStatsTest, RangesBeyondTheCapFold) {
  for (std::uint32_t launch = 0; launch < 30'000; ++launch)
    stats.launch_in(launch_group({}, 1 + (launch % 100)), 2 + (launch / 100));
  EXPECT_EQ(stats.parts(), DeviceStats::max_parts + 100);
  EXPECT_EQ(stats.launch_in(launch_group({}), 999).range, other_ranges);
}

TEST_F(DeviceStatsTest, AnOutlierNeedsNoRecountButADriftDoes) {
  LaunchGroup& work = launch_group({});
  time_and_count(work, 10);
  time(work, 2e-3);
  EXPECT_EQ(work.needs.for_flops, 0U);
  time(work, 2e-3);
  time(work, 2e-3);
  EXPECT_EQ(work.needs.for_flops, just(instruction_pass));
}

TEST_F(DeviceStatsTest, TheSeriesAddsUpToTheWork) {
  time_and_count(launch_group({}), 10);
  for (int launch = 0; launch < 998; ++launch) time(launch_group({}), 1e-3);
  time(launch_group({}, 2), 0.5);
  Profile profile;
  profile.process.seconds = clock;
  export_stats(stats, {}, profile);
  const Series& series = profile.devices.at(0).series;
  const auto sum = [](const std::vector<double>& bins) {
    return std::accumulate(bins.begin(), bins.end(), 0.0);
  };
  EXPECT_NEAR(sum(series.operations[Precision::fp32]), 20'000, 1e-6);
  EXPECT_NEAR(sum(series.busy), 1.5, 1e-9);
  EXPECT_NEAR(sum(series.uncounted), 0.5, 1e-9);
}

}  // namespace
}  // namespace flopstat
