#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "simulation.hpp"

namespace flopstat::test {
namespace {

using enum Counter;

Launch with_argument(Launch launch, std::uint32_t word) {
  launch.arguments = {word, 0};
  return launch;
}

Launch named(Launch launch, int number) {
  launch.kernel += std::to_string(number);
  return launch;
}

Launch tensor_launch(Counter type) {
  Launch launch = fma_launch(10);
  launch.code.uses_tensor = true;
  launch.counts[type] = 1 << 20;
  return launch;
}

TEST(Sampler, ALongLoopIsCountedOnlyAFewTimes) {
  for (const bool replayable : {true, false}) {
    Simulation simulation(replayable);
    simulation.launch(fma_launch(7), 100'000);
    EXPECT_EQ(simulation.report().totals.counts[ffma], 700'000);
    EXPECT_LE(simulation.counted_launches(), 4);
    EXPECT_LT(simulation.spent(), 0.6);
  }
}

TEST(Sampler, TwoDozenLaunchesGetThroughEveryConfig) {
  for (const Counter type : {tensor_bf16, tensor_fp8, tensor_fp64, tensor_int8}) {
    Simulation simulation(false);
    simulation.launch(tensor_launch(type), 24);
    const Figures totals = simulation.report().totals;
    EXPECT_EQ(totals.counts[type], simulation.truth()[type]);
    EXPECT_EQ(totals.counted_fraction(), 1);
  }
}

TEST(Sampler, TensorPassesStopOnceTheActivityIsExplained) {
  Simulation simulation(false);
  simulation.launch(tensor_launch(tensor_bf16), 100);
  EXPECT_EQ(simulation.configs(), 2);
}

TEST(Sampler, ASweepStaysInReplay) {
  for (const int launches_each : {1, 2}) {
    Simulation simulation(true);
    for (int kernel = 0; kernel < 100; ++kernel)
      simulation.launch(named(fma_launch(kernel), kernel), launches_each);
    EXPECT_EQ(simulation.report().totals.flop_basis(), Basis::exact);
    EXPECT_EQ(simulation.configs(), 1);
  }
}

TEST(Sampler, ASweepOfLoopsGetsAllItsFlops) {
  Simulation simulation(true);
  for (int kernel = 0; kernel < 100; ++kernel) simulation.launch(named(fma_launch(kernel), kernel), 10);
  EXPECT_EQ(simulation.report().totals.counts[ffma], simulation.truth()[ffma]);
  EXPECT_LT(simulation.spent(), 5);
}

TEST(Sampler, ReplayStopsAfterASecondOfRepeatingKernels) {
  Simulation simulation(true);
  for (int kernel = 0; kernel < 10; ++kernel) simulation.launch(named(fma_launch(1), kernel), 50);
  simulation.launch(named(fma_launch(1), 99));
  const Report report = simulation.report();
  EXPECT_EQ(report.rows.back().figures.flop_basis(), Basis::uncounted);
  EXPECT_TRUE(report.rows.back().figures.uncounted_seconds.contains(SkipReason::repeating));
}

TEST(Sampler, ReplayEndsWithTheBudget) {
  Simulation simulation(true, {2, 0});
  for (int kernel = 0; kernel < 500; ++kernel) simulation.launch(named(fma_launch(1), kernel));
  EXPECT_TRUE(simulation.report().totals.uncounted_seconds.contains(SkipReason::budget));
  EXPECT_NEAR(simulation.spent(), 2, 0.1);
}

TEST(Sampler, AKernelTooLongForTheBudgetWaitsUntilTheRunHasEarnedIt) {
  const auto known_after = [](int launches) {
    Simulation simulation(false);
    simulation.launch(fma_launch(1, 2), launches);
    return simulation.report().totals.known(Group::vector);
  };
  EXPECT_FALSE(known_after(1000));
  EXPECT_TRUE(known_after(5000));
}

TEST(Sampler, ALongKernelThatIsLaunchedOnceTakesOnlyItsOwnTime) {
  Simulation simulation(true);
  simulation.launch(fma_launch(1, 2));
  EXPECT_TRUE(simulation.report().totals.uncounted_seconds.contains(SkipReason::too_long));
  EXPECT_LT(simulation.seconds(), 2.05);
}

TEST(Sampler, APersistentKernelLeavesBudgetForWhenItHasEnded) {
  Simulation simulation(false);
  simulation.run_beside(Simulation::Persistent::on_this_thread);
  simulation.launch(fma_launch(1, 1e-3), 5000);
  EXPECT_LT(simulation.spent(), 2);
  simulation.run_beside(Simulation::Persistent::none);
  simulation.launch(fma_launch(1, 1e-3), 5000);
  EXPECT_TRUE(simulation.report().totals.known(Group::vector));
}

TEST(Sampler, AGraphBesideAPersistentKernelSeldomWaitsForAnIdleGpu) {
  Simulation simulation(false);
  simulation.run_beside(Simulation::Persistent::on_another_thread);
  simulation.launch_graph(std::array{fma_launch(1, 1e-3)}, 20'000);
  EXPECT_LT(simulation.spent(), 4);
}

TEST(Sampler, ATightBudgetGoesToTheLargestWork) {
  Simulation simulation(false, {0.6, 0});
  for (int round = 0; round < 30; ++round) {
    for (int kernel = 0; kernel < 300; ++kernel) simulation.launch(named(fma_launch(1, 5e-6), kernel));
    simulation.launch(fma_launch(1e6, 0.01));
  }
  const Report report = simulation.report();
  EXPECT_EQ(report.rows.front().figures.counts[ffma], 30e6);
  EXPECT_LT(simulation.spent(), 0.65);
}

TEST(Sampler, CloseTripCountsStayApart) {
  Simulation simulation(false);
  for (int round = 0; round < 30; ++round) {
    for (std::uint32_t trips = 1000; trips < 1010; ++trips)
      simulation.launch(with_argument(fma_launch(trips), trips));
  }
  EXPECT_EQ(simulation.report().totals.counts[ffma], simulation.truth()[ffma]);
}

TEST(Sampler, ASlowdownWithTheSameWorkDoesNotChangeTheCount) {
  Simulation simulation(false);
  simulation.launch(fma_launch(5, 1e-3), 500);
  simulation.launch(fma_launch(5, 3e-3), 500);
  const Figures totals = simulation.report().totals;
  EXPECT_EQ(totals.counts[ffma], 5000);
  EXPECT_EQ(totals.relative_error(), 0);
}

TEST(Sampler, ARampIsFollowed) {
  for (const bool as_argument : {false, true}) {
    Simulation simulation(true);
    for (std::uint32_t step = 0; step < 2000; ++step) {
      const double size = 1 + (step * 0.05);
      simulation.launch(with_argument(fma_launch(1e6 * size, 5e-6 + (30e-6 * size)), as_argument ? step : 0));
    }
    const Figures totals = simulation.report().totals;
    const double error = std::abs((totals.counts[ffma] / simulation.truth()[ffma]) - 1);
    EXPECT_LT(error, 0.05);
    EXPECT_LE(error, totals.relative_error());
  }
}

TEST(Sampler, AlternatingWorkIsCoveredByItsError) {
  Simulation simulation(false);
  for (int round = 0; round < 2000; ++round) {
    simulation.launch(fma_launch(1e6, 100e-6));
    simulation.launch(fma_launch(1e7, 1e-3));
  }
  const Figures totals = simulation.report().totals;
  EXPECT_LE(std::abs(totals.counts[ffma] - simulation.truth()[ffma]), totals.error[Group::vector] / 2);
}

// As that of PyTorch's fused AdamW does.
TEST(Sampler, WorkThatHopsALittleIsCountedOnlyAFewTimes) {
  Simulation simulation(false);
  for (int launch = 0; launch < 3000; ++launch) {
    const double size = launch % 2 == 0 ? 1 : 1.18;
    simulation.launch(fma_launch(4e8 * size, 200e-6 * size));
  }
  const Figures totals = simulation.report().totals;
  EXPECT_LT(simulation.counted_launches(), 40);
  EXPECT_LE(std::abs((simulation.truth()[ffma] / totals.counts[ffma]) - 1), totals.relative_error());
}

RC_GTEST_PROP(Sampler, AnyLoopOfSteadyKernelsIsExact, (bool replayable)) {
  const auto choices = *rc::gen::container<std::vector<int>>(12, rc::gen::inRange(0, 24));
  Simulation simulation(replayable);
  for (int round = 0; round < 40; ++round) {
    for (const int choice : choices) {
      const int kernel = choice % 4;
      Launch launch = kernel == 0 ? tensor_launch(tensor_bf16) : fma_launch(0);
      launch.counts[ffma] = 100 + choice;
      launch.seconds = 20e-6 * (1 + choice);
      simulation.launch(with_argument(named(launch, kernel), static_cast<std::uint32_t>(choice)));
    }
  }
  const Figures totals = simulation.report().totals;
  RC_ASSERT(totals.counts[ffma] == simulation.truth()[ffma]);
  RC_ASSERT(totals.counts[tensor_bf16] == simulation.truth()[tensor_bf16]);
}

}  // namespace
}  // namespace flopstat::test
