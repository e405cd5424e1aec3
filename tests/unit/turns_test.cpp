#include "policy/turns.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

constexpr double tick = 0.01;

int refusals_in(double seconds, Turns& turns) {
  int refusals = 0;
  for (int ticks = 0; ticks * tick < seconds; ++ticks) {
    if (!turns.may_ask(ticks * tick)) continue;
    turns.refused(ticks * tick);
    ++refusals;
  }
  return refusals;
}

TEST(Turns, AHolderIsAskedOftenAtFirstAndSeldomInTheEnd) {
  Turns short_run;
  Turns long_run;
  EXPECT_GE(refusals_in(10, short_run), 10);
  EXPECT_LT(refusals_in(3600, long_run), 300);
  EXPECT_TRUE(long_run.may_ask(3600 + 15));
}

TEST(Turns, OneThatWasRefusedGivesUnusedCountersBackSooner) {
  Turns turns;
  const double alone = turns.longest_unused();
  turns.refused(0);
  EXPECT_LT(turns.longest_unused(), alone / 10);
}

TEST(Turns, AHolderMakesRoomForAWhile) {
  Turns turns;
  turns.granted(100);
  EXPECT_FALSE(turns.is_over(110));
  EXPECT_TRUE(turns.is_over(120));
  turns.make_room(120);
  EXPECT_FALSE(turns.may_ask(121));
  EXPECT_TRUE(turns.may_ask(125));
}

}  // namespace
}  // namespace flopstat
