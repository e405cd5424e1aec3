#include "live/pace.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace flopstat {
namespace {

GpuStanding::DurationBucket bucket(double busy, double flops, double each = 1e-3) {
  GpuStanding::DurationBucket made{{.launches = busy / each, .seconds = busy}};
  made.done.operations[Precision::fp32] = flops;
  made.time.add(each);
  return made;
}

GpuStanding reading(double seconds, const GpuStanding::Buckets& buckets) {
  GpuStanding standing{.seconds = seconds};
  standing.shapes[{"kernel", std::nullopt}] = buckets;
  standing.busy_seconds = standing.total().seconds;
  return standing;
}

GpuStanding reading(double seconds, double busy, double flops) {
  return reading(seconds, {bucket(busy, flops)});
}

GpuStanding traced_until(double second, GpuStanding standing) {
  standing.device.traced_until = second;
  return standing;
}

std::optional<double> rate(const Pace& pace) {
  const std::optional<Progress> recent = pace.recent();
  if (!recent) return std::nullopt;
  const auto kernel = recent->kernels.find("kernel");
  if (kernel == recent->kernels.end()) return 0;
  return std::round(1e6 * kernel->second.operations[Precision::fp32] / recent->seconds) / 1e6;
}

TEST(Pace, OneReadingGivesNoRateAndAnIdleProcessGivesZero) {
  Pace pace(reading(10, 5, 500));
  EXPECT_EQ(rate(pace), std::nullopt);
  pace.add(reading(12, 5, 500));
  EXPECT_EQ(rate(pace), 0);
}

TEST(Pace, TheRateIsOfTheLastTwoSeconds) {
  Pace pace(reading(0, 0, 0));
  for (int second = 1; second <= 9; ++second) pace.add(reading(second, second, 100 * second));
  EXPECT_EQ(rate(pace), 100);
  pace.add(reading(10, 9.2, 920));
  EXPECT_EQ(rate(pace), 60);
  pace.add(reading(11, 9.4, 940));
  EXPECT_EQ(rate(pace), 20);
}

TEST(Pace, AKernelThatSlowsDownShowsItsNewRate) {
  Pace pace(reading(100, 100, 10'000));
  pace.add(reading(102, {bucket(2, 50, 4e-3), bucket(100, 10'000)}));
  EXPECT_EQ(rate(pace), 25);
  pace.add(reading(104, {bucket(4, 100, 4e-3), bucket(100, 10'000)}));
  EXPECT_EQ(rate(pace), 25);
}

TEST(Pace, LaunchGroupsThatAreMergedAreNoNewWork) {
  Pace pace(reading(100, {bucket(50, 5000), bucket(50, 5000)}));
  pace.add(reading(102, 102, 10'200));
  EXPECT_EQ(rate(pace), 100);
}

TEST(Pace, ARevisedEstimateIsNoNewWork) {
  for (const double revised : {101.0, 99.0}) {
    Pace pace(reading(1000, 1000, 100'000));
    pace.add(reading(1002, 1002, 1002 * revised));
    EXPECT_DOUBLE_EQ(rate(pace).value_or(0), revised);
  }
}

TEST(Pace, AKernelThatIsCountedLateDoesNotSpike) {
  Pace pace(reading(50, 50, 0));
  pace.add(reading(52, 52, 5200));
  EXPECT_DOUBLE_EQ(rate(pace).value_or(0), 100);
}

TEST(Pace, LateRecordsDoNotLowerTheRate) {
  Pace pace(traced_until(9.9, reading(10, 9.9, 990)));
  pace.add(traced_until(11, reading(12, 11, 1100)));
  EXPECT_DOUBLE_EQ(rate(pace).value_or(0), 100);
}

TEST(Pace, CountingLeavesTheRate) {
  Pace pace(reading(0, 0, 0));
  GpuStanding paused = reading(2, 0.5, 50);
  paused.paused_seconds = 1.5;
  pace.add(paused);
  EXPECT_EQ(rate(pace), 100);
}

TEST(Pace, AKernelThatNeverEndsTakesTheRateAway) {
  Pace pace(reading(0, 0, 0));
  pace.add(reading(2, 2, 200));
  pace.add(traced_until(2, reading(4, 2, 200)));
  EXPECT_EQ(rate(pace), 100);
  pace.add(traced_until(2, reading(9, 2, 200)));
  EXPECT_EQ(rate(pace), std::nullopt);
  EXPECT_EQ(pace.stuck_seconds(), 7);
  pace.add(reading(10, 10, 1000));
  EXPECT_EQ(rate(pace), 100);
}

TEST(Pace, ALaunchAfterALongRestIsNotStuck) {
  Pace pace(reading(60, 1, 100));
  pace.add(traced_until(1, reading(61, 1, 100)));
  EXPECT_EQ(pace.stuck_seconds(), std::nullopt);
}

}  // namespace
}  // namespace flopstat
