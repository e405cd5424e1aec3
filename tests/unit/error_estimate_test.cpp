// Does the error estimate cover the truth? Each trial is a seeded program whose work changes in some way.
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "simulation.hpp"

namespace flopstat::test {
namespace {

constexpr int trials = 100;
constexpr int steps = 1000;

class Dice {
 public:
  explicit Dice(int seed) : random_(static_cast<unsigned>(seed)) {}
  double between(double low, double high) { return std::uniform_real_distribution<>(low, high)(random_); }
  double around_one(double deviation) { return std::normal_distribution<>(1, deviation)(random_); }

 private:
  std::mt19937 random_;
};

// The relative size of each step's work.
using Sizes = std::function<double(int step)>;

struct Trend {
  const char* name;
  Sizes (*draw)(Dice&);
};

Sizes constant(Dice& /*dice*/) {
  return [](int) { return 1.0; };
}
Sizes ramp(Dice& dice) {
  return [growth = dice.between(1, 100)](int step) { return 1 + (growth * step / steps); };
}
Sizes decay(Dice& dice) {
  return [rate = dice.between(0.5, 4)](int step) { return 20 * std::exp(-rate * step / steps); };
}
Sizes jump(Dice& dice) {
  return [at = dice.between(50, steps), to = dice.between(0.1, 10)](int step) { return step < at ? 1 : to; };
}
Sizes scatter(Dice& dice) {
  return [&dice, widest = dice.between(1.5, 10)](int) { return dice.between(1, widest); };
}
Sizes ripple(Dice& dice) {
  return [&dice, width = dice.between(0.005, 0.1)](int) { return dice.between(1, 1 + width); };
}
Sizes spikes(Dice& dice) {
  return [&dice, height = dice.between(2, 30)](int) { return dice.between(0, 1) < 0.02 ? height : 1; };
}
Sizes alternation(Dice& dice) {
  return [period = static_cast<int>(dice.between(2, 5)), height = dice.between(1.5, 10)](int step) {
    return step % period == period - 1 ? height : 1;
  };
}

// Where a launch's size comes from, and whether its arguments also hold a word that never repeats.
enum class Source : std::uint8_t { device_memory, argument, beside_a_seed };

struct Outcome {
  double error;
  double estimate;
};

Outcome trial(const Trend& trend, Source source, int seed, bool is_short = false) {
  Dice dice(seed);
  const Sizes size_of = trend.draw(dice);
  const double unit_seconds = is_short ? dice.between(0, 3e-9) : dice.between(50e-6, 500e-6);
  const double jitter = dice.between(0.002, 0.015);
  Simulation simulation(seed % 2 == 0);
  for (int step = 0; step < steps; ++step) {
    const auto trips = static_cast<std::uint32_t>(1000 * size_of(step));
    Launch launch = fma_launch(1e3 * trips, (3e-6 + (unit_seconds * trips / 1000)) * dice.around_one(jitter));
    launch.arguments = {source == Source::argument ? trips : 0,
                        source == Source::beside_a_seed ? static_cast<std::uint32_t>(step) : 0};
    simulation.launch(launch);
  }
  const Figures totals = simulation.report().totals;
  return {std::abs((simulation.truth()[Counter::ffma] / totals.counts[Counter::ffma]) - 1),
          totals.relative_error().value_or(0)};
}

class ErrorEstimate : public testing::TestWithParam<Source> {};

TEST_P(ErrorEstimate, CoversTheTruthIn95PercentOfTrials) {
  for (const Trend& trend : {Trend{"ramp", ramp},
                             {"decay", decay},
                             {"jump", jump},
                             {"scatter", scatter},
                             {"ripple", ripple},
                             {"spikes", spikes},
                             {"alternation", alternation}}) {
    int covered = 0;
    for (int seed = 0; seed < trials; ++seed) {
      const Outcome outcome = trial(trend, GetParam(), seed);
      covered += outcome.error <= outcome.estimate + 1e-12 ? 1 : 0;
    }
    EXPECT_GE(covered, 0.95 * trials) << trend.name;
  }
}

// Their durations are nearly all latency, and say nothing of their work.
TEST_P(ErrorEstimate, CoversTheTruthForShortKernels) {
  for (const Trend& trend :
       {Trend{"ramp", ramp}, {"decay", decay}, {"scatter", scatter}, {"alternation", alternation}}) {
    int covered = 0;
    double errors = 0;
    for (int seed = 0; seed < trials; ++seed) {
      const Outcome outcome = trial(trend, GetParam(), seed, true);
      covered += outcome.error <= outcome.estimate + 1e-12 ? 1 : 0;
      errors += outcome.error;
    }
    EXPECT_GE(covered, 0.95 * trials) << trend.name;
    EXPECT_LT(errors / trials, 0.1) << trend.name;
  }
}

TEST_P(ErrorEstimate, IsUnderTwoPercentOnSteadyWork) {
  for (int seed = 0; seed < trials; ++seed) {
    const Outcome outcome = trial({"constant", constant}, GetParam(), seed);
    EXPECT_LT(outcome.error, 1e-3) << seed;
    EXPECT_LT(outcome.estimate, 0.02) << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(BySource, ErrorEstimate,
                         testing::Values(Source::device_memory, Source::argument, Source::beside_a_seed));

}  // namespace
}  // namespace flopstat::test
