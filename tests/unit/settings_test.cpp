#include "common/settings.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

TEST(Budget, IsSecondsAShareOrBoth) {
  EXPECT_EQ(parse_budget("30"), (BudgetLimit{30, 0}));
  EXPECT_EQ(parse_budget("0.5s"), (BudgetLimit{0.5, 0}));
  EXPECT_EQ(parse_budget("2%"), (BudgetLimit{0, 0.02}));
  EXPECT_EQ(parse_budget("10+1%"), BudgetLimit{});
}

TEST(Budget, RefusesAnythingElse) {
  for (const char* text : {"", "-1", "ten", "1,5", "5m", "%", "+1%", "1+2", "101%", "nan", "inf", "1e999"}) {
    EXPECT_THROW(parse_budget(text), std::invalid_argument) << text;
  }
}

TEST(Modes, AreSpelledOut) {
  EXPECT_EQ(parse_count_mode("off"), CountMode::off);
  EXPECT_EQ(parse_replay_mode("never"), ReplayMode::never);
  EXPECT_THROW(parse_replay_mode("yes"), std::invalid_argument);
}

}  // namespace
}  // namespace flopstat
