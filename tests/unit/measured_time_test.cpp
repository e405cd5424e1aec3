#include "state/measured_time.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

TEST(MeasuredTime, HasOnlyThePausesInsideIt) {
  MeasuredTime time;
  time.open(10, {1, 0.5});
  time.close(20, {3, 0.75});
  time.open(30, {7, 2});
  const Window window = time.total({8, 2.5});
  EXPECT_EQ(window.start, 1);
  EXPECT_EQ(window.seconds, 3);
  EXPECT_EQ(window.paused_seconds, 0.75);
}

TEST(MeasuredTime, IsNotHeldUpByALongKernelOnAnotherStream) {
  MeasuredTime time;
  time.open(10, {1});
  time.add_kernel(11, 1, 2);
  time.close(20, {3});
  time.add_kernel(5, 0, 9);
  EXPECT_EQ(time.total({10}).seconds, 2);
}

TEST(MeasuredTime, SumsAnyNumberOfWindowsAndCalls) {
  MeasuredTime time;
  constexpr int windows = 100'000;
  std::uint32_t call = 0;
  for (int index = 0; index < windows; ++index, call += 100'000) {
    time.open(call, {4.0 * index});
    time.close(call + 2, {(4.0 * index) + 1});
    time.add_kernel(call + 1, 4.0 * index, (4.0 * index) + 2);
    ASSERT_TRUE(time.holds(call + 1) && !time.holds(call + 3));
  }
  EXPECT_EQ(time.total({1e6}).seconds, 2 * windows);
}

}  // namespace
}  // namespace flopstat
