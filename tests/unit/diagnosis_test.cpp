#include "validation/diagnosis.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

TEST(Diagnosis, AnExactCountPassesAndNamesTheCupti) {
  const std::vector<Finding> findings =
      diagnose({.cupti = "/lib/libcupti.so.13"}, {.analytic = 512, .counted = 512, .reported_seconds = 1});
  ASSERT_EQ(findings.size(), 2);
  EXPECT_TRUE(findings[0].ok && findings[1].ok);
  EXPECT_EQ(findings[0].text, "/lib/libcupti.so.13");
}

TEST(Diagnosis, AWrongCountFails) {
  const Finding counters = diagnose({}, {.analytic = 512, .counted = 0, .reported_seconds = 1}).back();
  EXPECT_FALSE(counters.ok);
  EXPECT_TRUE(counters.text.starts_with("A kernel of 512 FLOPs counted as 0."));
}

TEST(Diagnosis, WithoutCountersTheLibrarysRemedyIsShown) {
  const std::vector<Finding> findings =
      diagnose({.notes = {"No counters: run as root."}}, {.analytic = 512, .reported_seconds = 1});
  EXPECT_TRUE(findings.front().ok);
  EXPECT_FALSE(findings.back().ok);
  EXPECT_EQ(findings.back().text, "No counters: run as root.");
}

TEST(Diagnosis, WithoutTimesTheCountersAreNotJudged) {
  const std::vector<Finding> findings = diagnose({.notes = {"Found no libcupti."}}, {.analytic = 512});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_FALSE(findings[0].ok);
  EXPECT_EQ(findings[0].text, "Found no libcupti.");
}

}  // namespace
}  // namespace flopstat
