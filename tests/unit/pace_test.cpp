#include "live/pace.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

// One kernel that has run for `busy` of `seconds`, in launches of a millisecond.
GpuStanding reading(double seconds, double busy, double flops, std::uint64_t samples = 3) {
  GpuStanding standing{.seconds = seconds, .busy_seconds = busy};
  const double counted = samples > 0 ? busy : 0;
  Done done{.launches = busy * 1e3, .seconds = busy, .counted_seconds = counted, .tensor_seconds = counted};
  done.operations[Precision::fp32] = flops;
  standing.shapes[{"kernel", std::nullopt}] = {done, samples};
  return standing;
}

GpuStanding traced_until(double second, GpuStanding standing) {
  standing.device.traced_until = second;
  return standing;
}

std::optional<double> rate(const Pace& pace) {
  const std::optional<Progress> recent = pace.recent();
  if (!recent) return std::nullopt;
  const auto kernel = recent->kernels.find("kernel");
  return kernel == recent->kernels.end() ? 0 : kernel->second.operations[Precision::fp32] / recent->seconds;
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
  pace.add(reading(10, 10, 920));
  EXPECT_EQ(rate(pace), 60);
  pace.add(reading(11, 11, 940));
  EXPECT_EQ(rate(pace), 20);
}

TEST(Pace, ARevisedEstimateIsNoNewWork) {
  for (const double revised : {101.0, 99.0}) {
    Pace pace(reading(1000, 1000, 100'000));
    pace.add(reading(1002, 1002, 1002 * revised, 4));
    EXPECT_DOUBLE_EQ(rate(pace).value_or(0), revised);
  }
}

TEST(Pace, AKernelThatIsCountedLateDoesNotSpike) {
  Pace pace(reading(50, 50, 0, 0));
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
