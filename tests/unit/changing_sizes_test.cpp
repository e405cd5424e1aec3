#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "common/estimate/size_estimate.hpp"
#include "simulation.hpp"

namespace flopstat::test {
namespace {

// FMAs for each thread.
using Work = std::function<double(double blocks, std::mt19937& random)>;

struct Outcome {
  Figures totals;
  double error;  // the real one, as a share of the truth
  double seconds_spent;
  std::size_t records;
};

// As in training on batches of random lengths: each step launches every kernel four times, at a new size.
Outcome train(unsigned seed, int steps, int kernels, const Work& work) {
  std::mt19937 random(seed);
  Simulation gpu(false);
  for (int step = 0; step < steps; ++step) {
    const auto blocks = std::uniform_int_distribution<std::uint32_t>(2000, 10000)(random);
    std::vector<Launch> layer;
    for (int kernel = 0; kernel < kernels; ++kernel) {
      const double each = work(blocks, random);
      Launch& launch =
          layer.emplace_back(fma_launch(std::round(128 * blocks * each), 1e-9 * blocks * (4 + each)));
      launch.kernel = std::to_string(kernel);
      launch.geometry = {{blocks, 1, 1}, {128, 1, 1}, 0};
      launch.arguments = {blocks, static_cast<std::uint32_t>(1000 * each)};
    }
    for (int layers = 0; layers < 4; ++layers) {
      for (const Launch& launch : layer) gpu.launch(launch);
    }
  }
  const Figures totals = gpu.report().totals;
  const double truth = operations(gpu.truth())[Precision::fp32];
  return {totals, std::abs((totals.done()[Precision::fp32] / truth) - 1), gpu.spent(), gpu.records()};
}

double elementwise(double /*blocks*/, std::mt19937& /*random*/) { return 8; }

TEST(ChangingSizes, CountingEndsByItself) {
  const Outcome run = train(1, 150, 30, elementwise);
  EXPECT_GT(run.totals.counted_fraction(), 0.99);
  EXPECT_LT(run.error, 1e-3);
  EXPECT_LT(run.seconds_spent, 3);
}

TEST(ChangingSizes, SizesPastTheLimitAreStillCounted) {
  const Outcome run = train(2, 3000, 2, elementwise);
  EXPECT_GT(run.totals.counted_fraction(), 0.99);
  EXPECT_LT(run.error, std::min(run.totals.relative_error().value_or(0), 0.01));
  EXPECT_LT(run.seconds_spent, 3);
  EXPECT_LT(run.records, 700);
}

// Forty kernels that only move memory, in layers, at a new size in each step.
void move_memory(Simulation& gpu, double seconds, unsigned seed = 1) {
  std::mt19937 random(seed);
  gpu.use_probes();
  while (gpu.true_seconds() < seconds) {
    const auto blocks = std::uniform_int_distribution<std::uint32_t>(2000, 10000)(random);
    for (int index = 0; index < 160; ++index) {
      const int kernel = index % 40;
      Launch launch = fma_launch(0, 1e-9 * blocks * (10 + kernel));
      launch.kernel = std::to_string(kernel);
      launch.geometry = {{blocks, 1, 1}, {128, 1, 1}, 0};
      launch.counts[Counter::l2_bytes] = launch.counts[Counter::dram_read] = 2e12 * launch.seconds;
      gpu.launch(launch);
    }
  }
}

TEST(ChangingSizes, ALongRunGetsTheBytesOfEverySize) {
  Simulation gpu(false);
  move_memory(gpu, 25);
  const Figures totals = gpu.report().totals;
  EXPECT_GT(totals.memory_seconds, 0.98 * totals.seconds);
  EXPECT_NEAR(totals.counts[Counter::dram_read] / totals.memory_seconds, 2e12,
              least_error_of_overflow * 2e12);
  EXPECT_LT(gpu.spent(), 3);
}

TEST(ChangingSizes, BytesCostNoMoreOnceEachClassHasThem) {
  Simulation shorter(false);
  Simulation longer(false);
  move_memory(shorter, 20);
  move_memory(longer, 45);
  EXPECT_EQ(longer.counted_launches(), shorter.counted_launches());
}

TEST(ChangingSizes, TheErrorCoversTheTruthIn95PercentOfTrials) {
  const std::array<Work, 3> works = {
      [](double blocks, std::mt19937&) { return blocks / 500; },  // as in attention
      [](double, std::mt19937& random) { return std::uniform_real_distribution(6.0, 10.0)(random); },
      [](double, std::mt19937& random) { return random() % 2 == 0 ? 8 : 40; }};
  constexpr unsigned trials = 20;
  for (const Work& work : works) {
    unsigned covered = 0;
    for (unsigned seed = 0; seed < trials; ++seed) {
      const Outcome run = train(seed, 200, 1, work);
      // What is not counted is not claimed.
      const double unclaimed = 1 - run.totals.counted_fraction();
      EXPECT_LT(unclaimed, &work == &works.back() ? 0.7 : 0.1);  // threads say nothing of the last one's work
      covered += run.error <= run.totals.relative_error().value_or(0) + (1.3 * unclaimed) ? 1 : 0;
    }
    EXPECT_GE(covered, trials * 95 / 100);
  }
}

TEST(ChangingSizes, ASizeThatDoesMoreForEachThreadIsNotTakenForTheOthers) {
  int step = 0;
  const Outcome run = train(3, 120, 1, [&](double, std::mt19937&) { return ++step == 100 ? 800 : 8; });
  EXPECT_LT(run.error, 0.01);  // that one step has nearly half the work
}

}  // namespace
}  // namespace flopstat::test
