#include "counting/counters/backoff.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

constexpr double tick = 0.01;

int refusals_in(double seconds, Backoff& backoff) {
  int refusals = 0;
  for (int ticks = 0; ticks * tick < seconds; ++ticks) {
    if (!backoff.may_ask(ticks * tick)) continue;
    backoff.refused(ticks * tick);
    ++refusals;
  }
  return refusals;
}

TEST(Backoff, AHolderIsAskedOftenAtFirstAndSeldomInTheEnd) {
  Backoff short_run;
  Backoff long_run;
  EXPECT_GE(refusals_in(10, short_run), 10);
  EXPECT_LT(refusals_in(3600, long_run), 300);
  EXPECT_TRUE(long_run.may_ask(3600 + 15));
}

TEST(Backoff, OneThatWasRefusedGivesUnusedCountersBackSooner) {
  Backoff backoff;
  const double alone = backoff.longest_unused();
  backoff.refused(0);
  EXPECT_LT(backoff.longest_unused(), alone / 10);
}

TEST(Backoff, AHolderMakesRoomForAWhile) {
  Backoff backoff;
  backoff.granted(100);
  EXPECT_FALSE(backoff.is_over(110));
  EXPECT_TRUE(backoff.is_over(120));
  backoff.make_room(120);
  EXPECT_FALSE(backoff.may_ask(121));
  EXPECT_TRUE(backoff.may_ask(125));
}

}  // namespace
}  // namespace flopstat
