#include "model/ledger.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "output/ledger_export.hpp"

namespace flopstat {
namespace {

class LedgerTest : public testing::Test {
 protected:
  Kind& kind(Words arguments, std::uint32_t blocks = 1) {
    return ledger.kind_of(kernel, {{blocks, 1, 1}, {32, 1, 1}, 0}, arguments);
  }

  void time(Kind& kind, double seconds) {
    ledger.add_time(kind, clock, seconds);
    clock += seconds;
    ledger.digest();
  }

  void count(Kind& kind, double ffma) {
    const auto value_of = [&](const std::string& name) {
      return name.find("_ffma_") != std::string::npos ? ffma : 0;
    };
    ledger.add_sample(kind, clock, make_sample(chip, just(instruction_pass), value_of).value_or(Sample{}));
    clock += kind.last_seconds.value_or(0);
    ledger.digest();
  }

  void time_and_count(Kind& kind, double ffma) {
    time(kind, 1e-3);
    count(kind, ffma);
  }

  const Chip& chip = *find_chip("GH100");
  Ledger ledger{&chip, 0};
  Kernel& kernel = ledger.add_kernel("kernel", {});
  double clock = 0;
};

TEST_F(LedgerTest, ThreeEqualCountsShowThatAWordIsNoise) {
  for (const std::uint32_t seed : {1U, 2U, 3U}) time_and_count(kind({seed, 50}), 10);
  EXPECT_EQ(&kind({99, 50}), &kind({1, 50}));
  EXPECT_NE(&kind({99, 51}), &kind({1, 50}));
  EXPECT_EQ(kind({99, 50}).bands.at(0).launches, 6U);
}

TEST_F(LedgerTest, ManyEqualDurationsShowIt) {
  for (std::uint32_t seed = 0; seed < 16; ++seed) time(kind({seed}), 1e-3);
  EXPECT_EQ(&kind({99}), &kind({1}));
}

TEST_F(LedgerTest, AWordThatSeparatesDifferentWorkIsKept) {
  time_and_count(kind({0}), 11);
  for (const std::uint32_t size : {1U, 2U, 3U}) time_and_count(kind({size}), 10);
  EXPECT_NE(&kind({0}), &kind({1}));
}

TEST_F(LedgerTest, NoiseIsForgottenWhenItTurnsOutToMatter) {
  for (const std::uint32_t size : {1U, 2U, 3U}) time_and_count(kind({size}), 10);
  count(kind({500}), 5000);
  EXPECT_NE(&kind({500}), &kind({1}));
}

TEST_F(LedgerTest, KindsBeyondTheCapsFold) {
  for (std::uint32_t launch = 0; launch < 100'000; ++launch) kind({launch}, 1 + (launch % 1000));
  EXPECT_LE(ledger.kinds().size(), Ledger::max_kinds + Ledger::max_shapes_per_kernel + 1);
  EXPECT_TRUE(kind({7}, 999).folded);
  EXPECT_FALSE(kind({7}, 999).shape->geometry);
}

TEST_F(LedgerTest, KindsThatMergeKeepTheirRanges) {
  RangeBook ranges;
  const RangeId odd = ranges.find_or_add(std::array<std::string, 1>{"odd"}, 0);
  for (std::uint32_t seed = 0; seed < 40; ++seed)
    time(ledger.launch_in(kind({seed}), seed % 2 == 1 ? odd : no_range), 1e-3);
  Profile profile;
  export_ledger(ledger, {}, profile, ranges);
  ASSERT_EQ(profile.work.size(), 2U);
  EXPECT_EQ(profile.work[1].range, "odd");
  EXPECT_EQ(profile.work[0].launches, 20U);
  EXPECT_EQ(profile.work[1].launches, 20U);
}

TEST_F(LedgerTest, RangesBeyondTheCapFold) {
  for (std::uint32_t launch = 0; launch < 30'000; ++launch)
    ledger.launch_in(kind({}, 1 + (launch % 100)), 2 + (launch / 100));
  EXPECT_EQ(ledger.parts(), Ledger::max_parts + 100);
  EXPECT_EQ(ledger.launch_in(kind({}), 999).range, other_ranges);
}

TEST_F(LedgerTest, AnOutlierNeedsNoRecountButADriftDoes) {
  Kind& work = kind({});
  time_and_count(work, 10);
  time(work, 2e-3);
  EXPECT_EQ(work.needs.for_flops, 0U);
  time(work, 2e-3);
  time(work, 2e-3);
  EXPECT_EQ(work.needs.for_flops, just(instruction_pass));
}

TEST_F(LedgerTest, TheSeriesAddsUpToTheWork) {
  time_and_count(kind({}), 10);
  for (int launch = 0; launch < 998; ++launch) time(kind({}), 1e-3);
  time(kind({}, 2), 0.5);
  Profile profile;
  profile.process.seconds = clock;
  export_ledger(ledger, {}, profile);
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
