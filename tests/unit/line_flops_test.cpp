#include "analysis/line_flops.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace flopstat {
namespace {

using enum Counter;
using Ranges = std::map<std::uint32_t, std::pair<double, double>>;

Counts counts_of(std::initializer_list<std::pair<Counter, double>> list) {
  Counts counts;
  for (const auto& [counter, count] : list) counts[counter] = count;
  return counts;
}

// The least and the most FP32 FLOPs of each line.
Ranges ranges(const std::vector<SourceMap::Block>& blocks, const Counts& counts) {
  FlopsByLine lines;
  add_line_flops({{{"kernel.cu"}}, blocks}, counts, lines);
  Ranges found;
  for (const auto& [place, flops] : lines)
    found[place.second] = {flops.least[Precision::fp32], flops.most[Precision::fp32]};
  return found;
}

TEST(LineFlops, KindsOfInstructionTellBlocksApart) {
  EXPECT_EQ(
      ranges({{{0, 1, ffma, 1}}, {{0, 2, ffma, 3}, {0, 3, fmul, 1}}}, counts_of({{ffma, 100}, {fmul, 4}})),
      (Ranges{{1, {176, 176}}, {2, {24, 24}}, {3, {4, 4}}}));
}

TEST(LineFlops, OneSumForAPrecisionDoesNot) {
  EXPECT_EQ(ranges({{{0, 1, ffma, 1}}, {{0, 2, fmul, 1}}}, counts_of({{asked_fp32, 204}})),
            (Ranges{{1, {0, 204}}, {2, {0, 204}}}));
  EXPECT_EQ(ranges({{{0, 1, ffma, 1}, {0, 2, fmul, 1}}}, counts_of({{asked_fp32, 300}})),
            (Ranges{{1, {200, 200}}, {2, {100, 100}}}));
}

TEST(LineFlops, ABlockWithAKindThatNeverRanDidNotRun) {
  EXPECT_EQ(ranges({{{0, 1, ffma, 1}}, {{0, 2, ffma, 1}, {0, 2, fadd, 1}}, {{0, 3, fadd, 1}}},
                   counts_of({{ffma, 50}, {integer, unread}})),
            (Ranges{{1, {100, 100}}, {2, {0, 0}}, {3, {0, 0}}}));
}

TEST(LineFlops, CodeWithNoLineTakesPart) {
  EXPECT_EQ(ranges({{{0, 1, ffma, 1}}, {{0, 0, ffma, 1}}}, counts_of({{ffma, 50}})), (Ranges{{1, {0, 100}}}));
}

TEST(LineFlops, CountsThatTheCodeCannotHaveMadeAreGivenToNoLine) {
  EXPECT_EQ(ranges({{{0, 1, ffma, 1}, {0, 2, fmul, 1}}}, counts_of({{ffma, 50}, {fmul, 49}})),
            (Ranges{{1, {0, 149}}, {2, {0, 149}}}));
}

struct MadeUpRun {
  std::vector<SourceMap::Block> blocks;
  Counts counts;
  std::map<std::uint32_t, double> truth;  // by line
};

MadeUpRun made_up_run(unsigned seed) {
  constexpr std::array kinds = {fadd, fmul, ffma, ffma, dfma, tensor_bf16};
  std::mt19937_64 random(seed);
  const auto below = [&](std::uint64_t end) { return random() % end; };
  MadeUpRun run;
  run.blocks.resize(1 + below(1 + (seed % 40)));
  for (SourceMap::Block& block : run.blocks) {
    const auto times = static_cast<double>(below(4) == 0 ? 0 : below(std::uint64_t{2} << below(34)));
    block.resize(1 + below(6));
    for (SourceTerm& term : block) {
      const Counter kind = kinds.at(below(kinds.size()));
      term = {0, static_cast<std::uint32_t>(1 + below(12)), kind,
              static_cast<std::uint32_t>((1 + below(64)) * (kind == tensor_bf16 ? 128 : 1))};
      const Counts done = counts_of({{kind, times * term.amount}});
      run.counts += done;
      run.truth[term.line] += operations(done)[Precision::fp32];
    }
  }
  return run;
}

TEST(LineFlops, TheTruthIsWithinTheBounds) {
  int known = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    const MadeUpRun run = made_up_run(seed);
    for (const auto& [line, range] : ranges(run.blocks, run.counts)) {
      const double truth = run.truth.at(line);
      ASSERT_LE(std::round(range.first), truth) << seed;
      ASSERT_GE(std::round(range.second), truth) << seed;
      const bool is_known = range.second - range.first < 0.5;
      ASSERT_TRUE(is_known || run.blocks.size() > 1) << seed;
      known += is_known && truth > 0 ? 1 : 0;
    }
  }
  EXPECT_GT(known, 1000);
}

}  // namespace
}  // namespace flopstat
